# The session's routing layers, padding and constraints on ports, as options of placer-plugin.

# OpenROAD has no command that reports most of them, so the calls that set them are watched.
namespace eval placer_plugin {
    if {![info exists has_clusters]} {
        variable has_clusters 0 adjustment 0 port_constraints {} padding {all {0 0} masters {} instances {}}
        foreach {command watcher} {
            ::placement_cluster note_cluster
            ::grt::set_capacity_adjustment note_adjustment
            ::dpl::set_padding_global {note_padding all}
            ::dpl::set_padding_master {note_padding masters}
            ::dpl::set_padding_inst {note_padding instances}
            ::set_io_pin_constraint {note_ports set_io_pin_constraint}
            ::exclude_io_pin_region {note_ports exclude_io_pin_region}
            ::clear_io_pin_constraints {note_ports clear_io_pin_constraints}
        } {
            if {[info commands $command] ne ""} {
                trace add execution $command leave [list ::placer_plugin::after_success $watcher]
            }
        }
    }
}

proc placer_plugin::after_success {watcher call failed args} {
    if {!$failed} {
        {*}$watcher {*}[lrange $call 1 end]
    }
}

proc placer_plugin::note_cluster {args} {
    variable has_clusters 1
}

proc placer_plugin::note_adjustment {share} {
    variable adjustment $share
}

proc placer_plugin::note_padding {kind args} {
    variable padding
    if {$kind eq "all"} {
        dict set padding all $args
    } else {
        dict set padding $kind [[lindex $args 0] getName] [lrange $args 1 end]
    }
}

# Ports may be given as patterns or as objects. They are noted by name.
proc placer_plugin::note_ports {command args} {
    variable port_constraints
    foreach at [lsearch -all -regexp $args {^-(pin_names|mirrored_pins)$}] {
        set names {}
        foreach given [lindex $args $at+1] {
            foreach port [get_ports -quiet [list $given]] {
                lappend names [[sta::sta_to_db_port $port] getName]
            }
        }
        lset args $at+1 $names
    }
    lappend port_constraints [list $command {*}$args]
}

# A layer without an adjustment of its own has that of `*`. What the session has not set stays at our default.
proc placer_plugin::routing_options {} {
    variable adjustment
    set block [ord::get_db_block]
    set tech [ord::get_db_tech]
    set options {}
    if {[$block getMaxRoutingLayer] > 0} {
        set low [$tech findRoutingLayer [$block getMinRoutingLayer]]
        set high [$tech findRoutingLayer [$block getMaxRoutingLayer]]
        lappend options --layers [$low getName]:[$high getName]
    }
    set shares [list [share_left $adjustment]]
    foreach layer [$tech getLayers] {
        if {[$layer getRoutingLevel] > 0 && [$layer getLayerAdjustment] != 0} {
            lappend shares [$layer getName]=[share_left [$layer getLayerAdjustment]]
        }
    }
    if {$shares ne "1"} {
        lappend options --track-share [join $shares ,]
    }
    return $options
}

# A negative adjustment adds tracks that do not exist.
proc placer_plugin::share_left {adjustment} {
    return [format %.4g [expr {min(1, max(0, 1 - $adjustment))}]]
}

# An instance's padding overrides its master's, and that the global one. No side gets less than `left` or `right`.
proc placer_plugin::padding_options {left right} {
    variable padding
    set options [list --padding [at_least $left $right {*}[dict get $padding all]]]
    foreach kind {masters instances} {
        dict for {name sites} [dict get $padding $kind] {
            lappend options --padding=$name=[at_least $left $right {*}$sites]
        }
    }
    return $options
}

proc placer_plugin::at_least {least_left least_right left right} {
    return [expr {max($left, $least_left)}]:[expr {max($right, $least_right)}]
}

# Writes the file for --pins: the calls that were watched, and then `more` lines.
proc placer_plugin::write_port_constraints {path more} {
    variable port_constraints
    set file [open $path w]
    puts $file [join [list {*}$port_constraints {*}$more] \n]
    close $file
}
