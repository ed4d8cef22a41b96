# placer-plugin in place of OpenROAD's global_placement.
source [file join [file dirname [info script]] .. placer_plugin.tcl]

# OpenROAD's scripts count on a density that is too low being raised.
proc placer_plugin::place_raising_density {args} {
    if {[catch {place {*}$args} message]} {
        if {![regexp {under the utilization; choose at least ([0-9.]*[0-9])} $message -> density]} {
            error $message
        }
        puts "placer-plugin: the density is raised to $density"
        place {*}$args --density $density
    }
}

# Places the linked, floorplanned design. `args` are options of `placer-plugin place`.
proc placer_plugin::openroad_place {lefs args} {
    set instances [[ord::get_db_block] getInsts]
    with_folder folder {
        write_def $folder/design.def
        place_raising_density $folder/design.def {*}[lef_options $lefs] --out $folder/placed.def {*}$args
        # An instance that the DEF reader skips would keep its old place unnoticed.
        foreach instance $instances {
            if {![$instance isFixed]} {
                $instance setPlacementStatus NONE
            }
        }
        read_def -incremental $folder/placed.def
        set unplaced 0
        foreach instance $instances {
            incr unplaced [expr {![$instance isPlaced]}]
        }
        require_all_placed $unplaced [llength $instances]
    }
}

# From here on, global_placement calls placer-plugin. The stock command stays as openroad_global_placement.
proc placer_plugin::replace_global_placement {lefs args} {
    if {[info commands ::openroad_global_placement] eq ""} {
        rename ::global_placement ::openroad_global_placement
    }
    interp alias {} ::global_placement {} ::placer_plugin::translated $lefs $args
}

proc placer_plugin::value_of {words key default} {
    set at [lindex [lsearch -all -exact $words $key] end]
    return [expr {$at eq "" ? $default : [lindex $words $at+1]}]
}

proc placer_plugin::translated {lefs options args} {
    # These runs must leave the ports or the placed cells alone, which only the stock placer does.
    if {"-skip_io" in $args || "-incremental" in $args} {
        return [openroad_global_placement {*}$args]
    }
    if {"-timing_driven" in $args} {
        puts "placer-plugin: -timing_driven is ignored"
    }
    set padding [expr {max([value_of $args -pad_left 0], [value_of $args -pad_right 0])}]
    set routability [expr {"-routability_driven" in $args ? "--routability" : "--no-routability"}]
    set density [string map {uniform 0.001} [value_of $args -density 0.7]]
    openroad_place $lefs --density $density --padding $padding $routability {*}$options
}
