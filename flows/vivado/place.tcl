# placer-plugin for the macros of a synthesized design in Vivado.
source [file join [file dirname [info script]] .. placer_plugin.tcl]

# `device` is a folder with the part's .scl and .lib. `args` are options of `placer-plugin place`.
proc placer_plugin::vivado_place {device args} {
    if {[llength [get_pblocks -quiet]]} {
        error "placer-plugin: pblocks are not supported; use place_design alone, or place the contest's folder"
    }
    if {[llength [get_sites -quiet -filter PROHIBIT {SLICE_* DSP* RAMB* URAM*}]]} {
        error "placer-plugin: prohibited sites are not supported; use place_design alone"
    }
    with_folder folder {
        write_verilog $folder/design.v
        write_fixed_cells $folder/design.loc
        run place $folder/design.v --fpga [file normalize $device] --stage macros --out $folder/placed.tcl {*}$args
        source $folder/placed.tcl
    }
}

# The netlist lacks the places that an XDC file gave. Internal cells are the parts of a DSP, a buffer or a memory.
proc placer_plugin::write_fixed_cells {path} {
    set file [open $path w]
    foreach cell [get_cells -quiet -hierarchical -filter {IS_PRIMITIVE && IS_LOC_FIXED && PRIMITIVE_LEVEL != INTERNAL}] {
        set bel [expr {[get_property IS_BEL_FIXED $cell] ? [get_property BEL $cell] : ""}]
        puts $file "[get_property NAME $cell] [get_property LOC $cell] $bel"
    }
    close $file
}
