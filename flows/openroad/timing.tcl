# The libraries, constraints and wire values that OpenROAD has loaded, as options of placer-plugin.

# The constraints are written into `folder`. Nets of high fanout count as buffered, as repair_design will see to them.
proc placer_plugin::timing_options {folder} {
    write_sdc -no_timestamp $folder/design.sdc
    set options [list --sdc $folder/design.sdc --assume-buffering]
    set libraries [sta::liberty_library_iterator]
    while {[$libraries has_next]} {
        lappend options --lib [file normalize [get_property [$libraries next] filename]]
    }
    $libraries finish
    # OpenROAD keeps ohms and farads per metre, and zeros until set_wire_rc is called.
    set ohms [expr {[est::wire_signal_resistance [sta::cmd_scene]] * 1e-6}]
    set femtofarads [expr {[est::wire_signal_capacitance [sta::cmd_scene]] * 1e9}]
    if {$femtofarads > 0} {
        lappend options --wire-rc $ohms $femtofarads
    }
    return $options
}

# As run_raising_density, but -timing_driven may be among `args`.
proc placer_plugin::run_for_timing {folder args} {
    set options [lsearch -all -inline -exact -not $args -timing_driven]
    if {"-timing_driven" in $args} {
        # OpenROAD reads some libraries and constraints that we refuse. The flow can go on, as it repairs timing itself.
        if {![catch {run_raising_density {*}[linsert $options 1 {*}[timing_options $folder]]} message]} {
            return
        }
        puts "placer-plugin: placing for wirelength alone, as timing failed: $message"
    }
    run_raising_density {*}$options
}
