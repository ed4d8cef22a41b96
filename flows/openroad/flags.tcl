# What the flags of OpenROAD's global_placement mean to placer-plugin. It needs no command of OpenROAD's.
namespace eval placer_plugin {
    # The last two describe what placer-plugin does anyway: it starts afresh, and does not grow cells by their pins.
    variable switches {
        -routability_driven -timing_driven -incremental -force_center_initial_place -disable_pin_density_adjust
    }
    variable keys {-density -pad_left -pad_right -random_seed -keep_resize_below_overflow}
    # These tune the stock placer's solver. Flows pass some at these, the default values, which ask for nothing.
    variable solver_defaults {
        -init_density_penalty 0.00008
        -init_wirelength_coef 0.25
        -initial_place_max_fanout 200
        -initial_place_max_iter 20
        -max_phi_coef 1.05
        -min_phi_coef 0.95
        -overflow 0.1
        -reference_hpwl 446000000
        -routability_check_overflow 0.3
        -routability_inflation_ratio_coef 2
        -routability_max_density 0.99
        -routability_max_inflation_ratio 3
        -routability_snapshot_overflow 0.6
        -routability_target_rc_metric 1.01
    }
}

# The first flag that placer-plugin cannot honour, or "". A misspelt one counts, so the stock command reports it.
proc placer_plugin::unsupported_flag {flags} {
    variable switches
    variable keys
    variable solver_defaults
    while {[llength $flags]} {
        set flags [lassign $flags flag]
        if {$flag in $switches} {
            continue
        }
        if {![llength $flags] || ($flag ni $keys && ![dict exists $solver_defaults $flag])} {
            return [list $flag]
        }
        set flags [lassign $flags value]
        set is_tuned [expr {[dict exists $solver_defaults $flag] && $value != [dict get $solver_defaults $flag]}]
        # At 0 the netlist must stay as it is, but -timing_driven rebuffers it.
        set forbids_buffers [expr {$flag eq "-keep_resize_below_overflow" && $value <= 0}]
        if {$is_tuned || $forbids_buffers} {
            return [list $flag $value]
        }
    }
}

# The options of `placer-plugin place` for flags that it can honour, but for padding and timing.
proc placer_plugin::options_for {flags} {
    # A density under the utilization is raised to it.
    set options [list --density [string map {uniform 0.001} [value_of $flags -density 0.7]]]
    lappend options [expr {"-routability_driven" in $flags ? "--routability" : "--no-routability"}]
    if {"-incremental" in $flags} {
        lappend options --keep
    }
    if {"-random_seed" in $flags} {
        lappend options --seed [value_of $flags -random_seed 0]
    }
    return $options
}

# Leaves out what only `place` takes.
proc placer_plugin::options_of_refine {options} {
    set keys {--like --loops --adapter --model --halo --channel --tap --tap-distance --endcap}
    set switches {--no-keep --no-adapter --arrays --no-arrays}
    return [lsearch -all -inline -not -regexp [without $options $keys] ^([join $switches |])$]
}

# The last value given as `key value` or as `key=value`.
proc placer_plugin::value_of {words key default} {
    set at [lindex [lsearch -all -regexp $words "^${key}(=|$)"] end]
    if {$at eq ""} {
        return $default
    }
    if {[regexp {=(.*)} [lindex $words $at] -> value]} {
        return $value
    }
    return [lindex $words $at+1]
}

# `words` without those options, each of which takes one value.
proc placer_plugin::without {words keys} {
    set kept {}
    while {[llength $words]} {
        set words [lassign $words word]
        if {$word in $keys} {
            set words [lrange $words 1 end]
        } elseif {[lindex [split $word =] 0] ni $keys} {
            lappend kept $word
        }
    }
    return $kept
}
