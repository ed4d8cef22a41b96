# What the flows share whose tools exchange DEF files: Innovus and IC Compiler II.
source [file join [file dirname [info script]] placer_plugin.tcl]

# `export` and `load` are the tool's commands that write and read a DEF, but for its path.
proc placer_plugin::place_through_def {export load lefs options} {
    with_folder folder {
        {*}$export $folder/design.def
        require_placed_ports $folder/design.def
        run place $folder/design.def {*}[lef_options $lefs] --out $folder/placed.def {*}$options
        set wanted [component_places $folder/placed.def]
        foreach name [dict keys [component_places $folder/design.def]] {
            if {![dict exists $wanted $name]} {
                error "placer-plugin: the result has no place for $name; remove fillers first"
            }
        }
        write_components $folder/placed.def $folder/components.def
        {*}$load $folder/components.def
        # An instance that the tool's reader skips would keep its old place unnoticed.
        {*}$export $folder/loaded.def
        set loaded [component_places $folder/loaded.def]
        set lost 0
        dict for {name where} $wanted {
            incr lost [expr {![dict exists $loaded $name] || [dict get $loaded $name] ne $where}]
        }
        require_all_placed $lost [dict size $wanted]
    }
}

# Only cells are loaded, and the tool's constraints on ports are not in the DEF.
proc placer_plugin::require_placed_ports {path} {
    foreach record [def_records $path PINS] {
        if {[place_of $record] eq "" && ![regexp {\+ USE (POWER|GROUND)\M} $record]} {
            error "placer-plugin: port [name_of $record] has no place; place the ports first"
        }
    }
}

proc placer_plugin::component_places {path} {
    set places {}
    foreach record [def_records $path COMPONENTS] {
        dict set places [name_of $record] [place_of $record]
    }
    return $places
}

# Copies the components and what they need. The tool could add the rest, such as ports and power wires, a second time.
proc placer_plugin::write_components {source target} {
    set header {}
    set file [open $source]
    while {[gets $file line] >= 0} {
        if {[regexp {^\s*(VERSION|DIVIDERCHAR|BUSBITCHARS|DESIGN|UNITS|COMPONENTMASKSHIFT)\s.*;} $line]} {
            lappend header $line
        } elseif {[regexp {^\s*PROPERTYDEFINITIONS\M} $line]} {
            lappend header [def_section $source PROPERTYDEFINITIONS]
        } elseif {[regexp {^\s*COMPONENTS\s} $line]} {
            break
        }
    }
    close $file
    set file [open $target w]
    puts $file [join [list {*}$header [def_section $source COMPONENTS] "END DESIGN"] \n]
    close $file
}

# A section's text, with its first and last lines, or "".
proc placer_plugin::def_section {path name} {
    set lines {}
    set file [open $path]
    while {[gets $file line] >= 0} {
        if {[llength $lines] || [regexp "^\\s*$name\\M" $line]} {
            lappend lines $line
            if {[regexp "^\\s*END\\s+$name\\M" $line]} {
                break
            }
        }
    }
    close $file
    return [join $lines \n]
}

# A section's records, with single spaces between their words.
proc placer_plugin::def_records {path name} {
    set text [regsub -all -line {(^|\s)#.*} [def_section $path $name] ""]
    set text [regsub -all {\s+} $text " "]
    return [lrange [split [string map {" ; " \n} $text] \n] 1 end-1]
}

proc placer_plugin::name_of {record} {
    return [lindex [split $record] 1]
}

# The location and orientation, or "".
proc placer_plugin::place_of {record} {
    return [lindex [regexp -inline {\+ (?:PLACED|FIXED|COVER) (\( \S+ \S+ \) \w+)} $record] 1]
}
