# placer-plugin for the macros of a synthesized design in Vivado.
source [file join [file dirname [info script]] .. placer_plugin.tcl]

# `device` is a folder with the part's .scl and .lib. `args` are options of `placer-plugin place`.
proc placer_plugin::vivado_place {device args} {
    with_folder folder {
        write_verilog $folder/design.v
        place $folder/design.v --fpga [file normalize $device] --stage macros --out $folder/placed.tcl {*}$args
        source $folder/placed.tcl
    }
}
