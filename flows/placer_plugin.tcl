# What the Tcl flows share: running the command on files that the tool writes. PLACER_PLUGIN overrides its path.
namespace eval placer_plugin {}

# Evaluates `body` with the variable `name` set to a new folder, which is kept only if the body fails.
proc placer_plugin::with_folder {name body} {
    upvar 1 $name folder
    set folder [file normalize placer_plugin_[pid]_[clock clicks]]
    file mkdir $folder
    set result [uplevel 1 $body]
    file delete -force $folder
    return $result
}

# Runs `placer-plugin` with these words. Its one-line error becomes a Tcl error.
proc placer_plugin::run {args} {
    set command [expr {[info exists ::env(PLACER_PLUGIN)] ? $::env(PLACER_PLUGIN) : "placer-plugin"}]
    puts [exec $command {*}$args 2>@1]
}

# Paths are made absolute, or `exec` would take one that starts with > or | for a redirection.
proc placer_plugin::lef_options {lefs} {
    set options {}
    foreach lef $lefs {
        lappend options --lef [file normalize $lef]
    }
    return $options
}

# The files in those environment variables that are set.
proc placer_plugin::files_in {args} {
    set files {}
    foreach name $args {
        if {[info exists ::env($name)]} {
            lappend files {*}$::env($name)
        }
    }
    return $files
}

proc placer_plugin::require_all_placed {unplaced total} {
    if {$unplaced > 0} {
        error "placer-plugin: $unplaced of $total instances got no place; remove fillers first, and check the names"
    }
    puts "placer-plugin: all $total instances are placed"
}
