# placer-plugin for a floorplanned block in IC Compiler II.
source [file join [file dirname [info script]] .. placer_plugin.tcl]

# `args` are options of `placer-plugin place`.
proc placer_plugin::icc2_place {lefs args} {
    with_folder folder {
        write_def $folder/design.def
        place $folder/design.def {*}[lef_options $lefs] --out $folder/placed.def {*}$args
        read_def $folder/placed.def
        set unplaced [get_flat_cells -quiet -filter "physical_status == unplaced"]
        require_all_placed [sizeof_collection $unplaced] [sizeof_collection [get_flat_cells]]
    }
}
