# placer-plugin in place of OpenROAD's global_placement.
source [file join [file dirname [info script]] .. placer_plugin.tcl]
source [file join [file dirname [info script]] flags.tcl]
source [file join [file dirname [info script]] ports.tcl]
source [file join [file dirname [info script]] settings.tcl]
source [file join [file dirname [info script]] timing.tcl]

# Places the linked, floorplanned design. `args` are options of `placer-plugin place`, -timing_driven, or the layers of
# ports, as -hor_layers and -ver_layers.
proc placer_plugin::openroad_place {lefs args} {
    place_legally place $lefs {*}$args
}

# Legalizes and improves the placement that the design has. `args` are as above, for `placer-plugin refine`.
proc placer_plugin::openroad_refine {lefs args} {
    place_legally refine $lefs {*}$args
}

proc placer_plugin::place_legally {command lefs args} {
    variable has_clusters
    if {$has_clusters} {
        error "placer-plugin: placement_cluster is not supported; use OpenROAD's global_placement"
    }
    place_ports_and_cells $command $lefs {*}[padding_options 0 0] {*}$args
    # Some rules, such as the spacing of edges, are known only to OpenROAD's legalizer.
    if {[value_of $args --stage detailed] in {legal detailed} && [catch check_placement]} {
        puts "placer-plugin: OpenROAD's legalizer runs, as check_placement failed"
        detailed_placement
        optimize_mirroring
        check_placement
    }
}

# From here on, global_placement calls placer-plugin. The stock command stays as openroad_global_placement.
proc placer_plugin::replace_global_placement {lefs args} {
    if {[info commands ::openroad_global_placement] eq ""} {
        rename ::global_placement ::openroad_global_placement
    }
    interp alias {} ::global_placement {} ::placer_plugin::place_or_hand_back $lefs $args
}

proc placer_plugin::place_or_hand_back {lefs options args} {
    set reason [reason_to_hand_back $args]
    if {$reason ne ""} {
        puts "placer-plugin: OpenROAD's own placer runs, as $reason"
        return [openroad_global_placement {*}$args]
    }
    set padding [padding_options [value_of $args -pad_left 0] [value_of $args -pad_right 0]]
    set timed [lsearch -inline -exact $args -timing_driven]
    set options [list {*}$padding {*}[options_for $args] {*}$timed {*}$options]
    place_ports_and_cells place $lefs {*}$options
    if {$timed ne ""} {
        rebuffer $lefs $options
    }
}

proc placer_plugin::reason_to_hand_back {flags} {
    variable has_clusters
    set flag [unsupported_flag $flags]
    if {$flag ne ""} {
        return "only it can honour $flag"
    }
    if {$has_clusters} {
        return "only it can honour placement_cluster"
    }
    if {"-timing_driven" in $flags && [info commands ::rsz::fully_rebuffer] eq ""} {
        return "-timing_driven needs rsz::fully_rebuffer, which this OpenROAD lacks"
    }
}

# Flows remove every buffer first, and count on timing-driven placement to put them back. These are the stock placer's
# own two repairs. Like it, we rebuffer twice: the first round finds most nets late, and spends more buffers than the
# second keeps. The second may give away too much slack, which a third wins back.
proc placer_plugin::rebuffer {lefs options} {
    puts "placer-plugin: -timing_driven rebuffers the placed design"
    estimate_parasitics -placement
    repair_design
    foreach round {first second third} {
        if {$round eq "third" && [sta::worst_slack -max] >= 0} {
            break
        }
        rsz::fully_rebuffer NULL
        # With the padding of global placement, the buffers may not fit. The flow's legalizer may need less.
        if {[catch {settle_buffers $lefs $options} message]} {
            puts "placer-plugin: the buffers are left to the flow's legalizer, after: $message"
        }
        estimate_parasitics -placement
    }
}

# New buffers lie on top of other cells. A kept placement only makes room for them.
proc placer_plugin::settle_buffers {lefs options} {
    set options [without $options {-hor_layers -ver_layers --pins}]
    if {"--keep" in $options} {
        place_cells cells_only place $lefs {*}$options
    } elseif {[value_of $options --stage detailed] in {legal detailed}} {
        place_cells cells_only refine $lefs --no-hold-clock {*}[options_of_refine $options] --no-assume-buffering
    }
}

# The result comes back as a script: `read_def -incremental` crashes on a halo, and doubles each port's shapes. It is
# run in the namespace `scope`.
proc placer_plugin::place_cells {scope command lefs args} {
    set settings [routing_options]
    # One thread is OpenROAD's default, and no limit that the user set.
    if {[thread_count] > 1} {
        lappend settings --threads [thread_count]
    }
    with_folder folder {
        write_def_with_fences $folder/design.def
        set files [list $folder/design.def {*}[lef_options $lefs] --out $folder/placed.tcl]
        # check_placement rejects a cell under a low power strap, even if it came that way.
        run_for_timing $folder $command --clear-straps {*}$files {*}$settings {*}$args
        namespace eval $scope [list source $folder/placed.tcl]
        set instances [[ord::get_db_block] getInsts]
        set unplaced 0
        foreach instance $instances {
            incr unplaced [expr {![$instance isPlaced]}]
        }
        require_all_placed $unplaced [llength $instances]
    }
}

# OpenROAD keeps other cells out of a group's region, such as a voltage domain, whatever its type. A DEF says so only
# of a fence.
proc placer_plugin::write_def_with_fences {path} {
    set types {}
    foreach region [[ord::get_db_block] getRegions] {
        if {[$region getGroups] ne ""} {
            dict set types $region [$region getRegionType]
            $region setRegionType EXCLUSIVE
        }
    }
    try {
        write_def $path
    } finally {
        dict for {region type} $types {
            $region setRegionType $type
        }
    }
}

# OpenROAD's scripts count on a density that is too low being raised.
proc placer_plugin::run_raising_density {args} {
    if {[catch {run {*}$args} message]} {
        if {![regexp {under the utilization; choose at least ([0-9.]*[0-9])} $message -> density]} {
            error $message
        }
        puts "placer-plugin: the density is raised to $density"
        run {*}$args --density $density
    }
}
