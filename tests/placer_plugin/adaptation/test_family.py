import gzip

import pytest

import placer_plugin
from placer_plugin.adaptation.family import read_family
from placer_plugin.options import Clocking, Options, Reading
from tests import library


def read(folder, to_reference=False):
    return read_family(folder, Reading(), Clocking(), Options(), to_reference, lambda share: None)


def netlist(module, cells, master="INV"):
    return f"module {module} (input a); " + "".join(f"{master} u{k} (.A(a)); " for k in range(cells)) + "endmodule"


def test_designs_of_every_format_are_found_once(tmp_path, lef, device, save):
    placer_plugin.generate(tmp_path / "deep" / "rows", cells=200)
    placer_plugin.generate(tmp_path / "fpgas", like=device, cells=300)
    for folder in ("both", "parts", "netlists", "planned", "old.placed"):
        (tmp_path / folder).mkdir()
    components, nets = [f"u{k} INV" for k in range(3)], ["n ( u0 Y ) ( u1 A )"]
    save("both/a.def.gz", gzip.compress(library.def_text(components, nets).encode()))
    save("both/a.v", netlist("a", 3))
    save("both/a.placed.def", library.def_text(components, nets))
    save("parts/top.v", netlist("top", 2, "part").replace(".A", ".a"))
    save("parts/part.v", netlist("part", 2))
    save("netlists/one.v", netlist("one", 5))
    save("netlists/luts.v", netlist("luts", 6, "LUT1").replace(".A", ".I0"))
    save("planned/core.v", netlist("core", 7))
    save("planned/floor.def", library.def_text([]))
    save("old.placed/broken.v", "module")
    (tmp_path / "deep" / "loop").symlink_to(tmp_path)
    family = read(tmp_path)
    assert [member.movable for member in family.members][:6] == [3, 4, 5, 6, 7, 200]
    assert len(family.members) == 7
    assert family.members[4].reading.floorplan.name == "floor.def"
    assert (family.fpga, sorted(family.lef)) == (device, sorted(lef))


@pytest.mark.parametrize(("count", "held"), [(1, 1), (2, 1), (9, 2), (20, 3)])
def test_the_split_is_by_design_and_validates_the_largest(tmp_path, save, count, held):
    for k in range(count):
        save(f"d{k}.v", netlist(f"d{k}", k + 2))
    training, validation = read(tmp_path).split()
    assert (len(validation), validation[0].movable) == (held, count + 1)
    assert len(training) == max(count - held, 1)
    assert len({member.name for member in training + validation}) == count


def test_a_reference_is_needed_only_for_that_objective(tmp_path):
    placer_plugin.generate(tmp_path, cells=200)
    assert len(read(tmp_path).members) == 1
    with pytest.raises(placer_plugin.InputError, match=r"generated0.aux: has no reference"):
        read(tmp_path, to_reference=True)
