# placer-plugin for a floorplanned design in Innovus.
source [file join [file dirname [info script]] .. placer_plugin.tcl]

# `args` are options of `placer-plugin place`.
proc placer_plugin::innovus_place {lefs args} {
    with_folder folder {
        defOut -floorplan -netlist -unplaced $folder/design.def
        place $folder/design.def {*}[lef_options $lefs] --out $folder/placed.def {*}$args
        defIn -components $folder/placed.def
        set statuses [dbGet top.insts.pStatus]
        require_all_placed [llength [lsearch -all -exact $statuses unplaced]] [llength $statuses]
    }
}
