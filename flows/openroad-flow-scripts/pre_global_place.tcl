# The hook for PRE_GLOBAL_PLACE_TCL. Positions set here would be lost, so it replaces the command that follows.
source [file join [file dirname [info script]] .. openroad place.tcl]
placer_plugin::replace_global_placement [placer_plugin::files_in TECH_LEF SC_LEF ADDITIONAL_LEFS]
