"""Synthesize the circuits of `circuits.tsv` with Yosys 0.69 or later, as a family of designs for each kit.

RTL holds the repositories that the table's paths start with. KITS holds a `lef-<kit>` and a `lib-<kit>` folder for
each kit. A circuit's period is the shortest at which, with no wires, 1% of its endpoints are late.
"""

import csv
import re
import subprocess
from pathlib import Path

import click
import numpy as np

import placer_plugin
from placer_plugin.options import Clocking
from placer_plugin.timing.loading import load_timer

_SHUNNED = "SDF*", "ICG*", "*x1p*_ASAP7*", "*probe*", "*lpflow*", "*dly*", "*CLK*", "*clk*", "HB*"
_MAPPING = "+strash;dc2;map,-a;topo;buffer,-N,12;upsize;dnsize"
_LONG_PERIOD = 1000  # ns


def _synthesize(sources: list[Path], top: str, libs: list[Path], out: Path) -> None:
    includes = " ".join(f"-I{folder}" for path in sources[:1] for folder in (path.parent, path.parent / "include"))
    cells = " ".join([*(f"-liberty {lib}" for lib in libs), *(f"-dont_use {name}" for name in _SHUNNED)])
    steps = [
        f"read_verilog -defer -sv {includes} {' '.join(map(str, sources))}",
        f"synth -flatten -noabc -top {top}",
        f"dfflibmap {cells}",
        f"abc {cells} -script {_MAPPING}",
        "setundef -zero; splitnets; opt_clean -purge",
        f"write_verilog -noattr -noexpr {out}",
    ]
    subprocess.run(["yosys", "-q", "-w", ".*", "-p", "; ".join(steps)], check=True)


def _constrain(netlist: Path, lefs: list[Path], libs: list[Path]) -> None:
    design = placer_plugin.read(netlist, lef=lefs)
    clocks = " ".join(name for name in design.cell_names[design.loose_pins] if re.search("(?i)cl(oc)?k(_i)?$", name))
    unit = 1000 if "ps" in re.findall(r"time_unit\s*:\s*\"1(\w+)", libs[0].read_text()) else 1
    sdc = netlist.with_suffix(".sdc")

    def write(period: float) -> None:
        sdc.write_text(f"create_clock -name clock -period {period * unit:.4g} [get_ports {{{clocks}}}]\n")

    write(_LONG_PERIOD)
    timing = load_timer(design, Clocking(libs, sdc, wire_rc=(0, 0))).timer.run(np.zeros((len(design.pin_cell), 2)))
    needed = _LONG_PERIOD - timing.endpoint_slack[np.isfinite(timing.endpoint_slack)]
    write(np.quantile(needed[needed < _LONG_PERIOD / 4], 0.99))
    click.echo(f"{netlist}: {design.cells:,} cells, {sdc.read_text()}", nl=False)


@click.command(help=__doc__)
@click.argument("rtl", type=click.Path(exists=True, path_type=Path))
@click.argument("kits", type=click.Path(exists=True, path_type=Path))
@click.argument("out", type=click.Path(path_type=Path))
@click.option("--table", type=click.Path(exists=True, path_type=Path), default=Path(__file__).with_name("circuits.tsv"))
def main(rtl: Path, kits: Path, out: Path, table: Path) -> None:
    for row in csv.DictReader(table.read_text().splitlines(), delimiter="\t"):
        lefs, libs = (sorted((kits / f"{kind}-{row['kit']}").glob("[!.]*")) for kind in ("lef", "lib"))
        libs = [lib for lib in libs if not lib.name.startswith("sram")]
        netlist = out / row["kit"] / row["top"] / f"{row['top']}.v"
        netlist.parent.mkdir(parents=True, exist_ok=True)
        for path in (*lefs, *libs):
            if not (link := out / row["kit"] / path.name).exists():
                link.symlink_to(path.resolve())
        if not netlist.exists():
            _synthesize(sorted(rtl.glob(row["sources"])), row["top"], libs, netlist)
        _constrain(netlist, lefs, libs)


if __name__ == "__main__":
    main()
