# Placing a design whose ports may have no place yet.

proc placer_plugin::place_ports_and_cells {command lefs args} {
    set options [without $args {-hor_layers -ver_layers --pins}]
    set placed {}
    set unplaced {}
    foreach port [[ord::get_db_block] getBTerms] {
        if {[$port getFirstPinPlacementStatus] in {NONE UNPLACED} && [$port getSigType] ni {POWER GROUND}} {
            require_no_shape $port
            lappend unplaced $port
        }
        foreach pin [$port getBPins] {
            if {[$pin getPlacementStatus] eq "PLACED"} {
                lappend placed $pin
            }
        }
    }
    set own [value_of $args --pins ""]
    if {$own ne ""} {
        set lines [list [list place_pins {*}[port_layers $args]] [list source [file normalize $own]]]
        place_constrained :: $lines $command $lefs {*}$options
        return
    }
    if {[llength $unplaced]} {
        puts "placer-plugin: [llength $unplaced] ports have no place, so place_pins runs between two placements"
        place_ports $placed [port_layers $args] $command $lefs {*}$options
    }
    place_cells cells_only $command $lefs {*}$options
}

# Tcl cannot read back the constraints on ports, such as those in a database. So OpenROAD's pin placer has the last
# word, beside a first placement that knows the constraints that were watched.
proc placer_plugin::place_ports {placed layers args} {
    if {[catch {place_constrained cells_only [list [list place_pins {*}$layers]] {*}$args} message]} {
        puts "placer-plugin: the first placement is made again without the constraints on ports, after: $message"
        place_cells cells_only {*}$args
    }
    place_pins_except $placed $layers
}

proc placer_plugin::place_constrained {scope lines args} {
    with_folder folder {
        write_port_constraints $folder/pins.tcl $lines
        place_cells $scope {*}$args --pins $folder/pins.tcl
    }
}

# Here a script's place_pin does nothing. The real one would bar place_pins from that stretch of the edge.
namespace eval placer_plugin::cells_only {
    proc place_pin {args} {}
}

proc placer_plugin::require_no_shape {port} {
    foreach pin [$port getBPins] {
        if {[$pin getBoxes] ne ""} {
            error "placer-plugin: port [$port getName] has a shape, which place_pins would replace; place it first"
        }
    }
}

proc placer_plugin::place_pins_except {placed layers} {
    set block [ord::get_db_block]
    set lacks_tracks [expr {[$block getTrackGrids] eq ""}]
    if {$lacks_tracks} {
        make_tracks
    }
    # place_pins moves every port that is not fixed.
    foreach pin $placed {
        $pin setPlacementStatus FIRM
    }
    try {
        place_pins {*}$layers
    } finally {
        foreach pin $placed {
            $pin setPlacementStatus PLACED
        }
        if {$lacks_tracks} {
            foreach grid [$block getTrackGrids] {
                odb::dbTrackGrid_destroy $grid
            }
        }
    }
}

proc placer_plugin::port_layers {words} {
    set layers {}
    foreach {key direction} {-hor_layers HORIZONTAL -ver_layers VERTICAL} {
        lappend layers $key [expr {$key in $words ? [value_of $words $key ""] : [port_layer $direction]}]
    }
    return $layers
}

# The lowest routing layer of that direction, but for the first, which the cells' own pins use.
proc placer_plugin::port_layer {direction} {
    foreach layer [[ord::get_db_tech] getLayers] {
        if {[$layer getRoutingLevel] > 1 && [$layer getDirection] eq $direction} {
            return [$layer getName]
        }
    }
    error "placer-plugin: no routing layer above the first is [string tolower $direction]; place the ports first"
}
