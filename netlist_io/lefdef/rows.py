"""The rows of a DEF, and how each master stands on them."""

from dataclasses import dataclass, replace

import numpy as np

from netlist_io import names
from netlist_io.arrays import Indices, Integers
from netlist_io.design import FIRST_SIDEWAYS, FLIPPED, NONE, TOLERANCE, Rows
from netlist_io.geometry import outside_polygon, overlaps
from netlist_io.lefdef.areas import read_die
from netlist_io.lefdef.deffile import DefFile
from netlist_io.lefdef.library import Library, Master, Site
from netlist_io.netlist import distinct
from netlist_io.sites import free_segments


@dataclass(frozen=True)
class RowPlan:
    """`rows` holds the plain rows. Those of taller sites that lie over them only say where tall cells may start."""

    rows: Rows
    sites: list[Site]  # of each resource
    # For each kind of row:
    resource: Integers
    flipped: Indices
    under: dict[str, Integers]  # a taller site's name -> the orientation of its row that starts here, or NONE

    def resource_of(self, master: Master) -> int:
        """Its own site's rows if there are any, or else those that suit its height best."""
        own = [k for k, site in enumerate(self.sites) if site.name == master.site]
        if own and master.kind[0] != "BLOCK":
            return own[0]
        rows = master.height / np.array([site.height for site in self.sites])
        return int(
            np.lexsort(
                (
                    -np.bincount(self.rows.resource, self.rows.sites),
                    np.ceil(rows - 1e-6),
                    abs(rows - rows.round()) > 1e-6,
                )
            )[0]
        )

    def stance(self, master: Master, library: Library, bottom_rail: str) -> Integers:
        """For each kind of row, the master's orientation there or NONE. `bottom_rail` is an upright row's."""
        resource = self.resource_of(master)
        rows = master.height / self.sites[resource].height
        site = library.sites.get(master.site)
        if site and site.pattern and rows > 1 + TOLERANCE:
            row_site = np.array([s.name for s in self.sites], object)[self.resource]
            lowest, lowest_flipped = site.pattern[0]
            highest, highest_flipped = site.pattern[-1]
            upright = (row_site == lowest) & (self.flipped == lowest_flipped)
            upside_down = (row_site == highest) & (self.flipped != highest_flipped)
            complete = all(name in row_site for name, _ in site.pattern)
            return np.select([upright & complete, upside_down & complete], [0, FLIPPED], NONE)
        if rows <= 1 + TOLERANCE:
            return np.where(self.resource == resource, self.flipped * FLIPPED, NONE)
        if master.kind[0] != "CORE":
            return np.zeros(len(self.resource), int)
        own_rows = np.where(self.resource == resource, self.under.get(master.site, NONE), NONE)
        if not master.rail(0) and not master.rail(master.height) and (own_rows != NONE).any():
            return own_rows
        # A rail is 0 where it is that of an upright row's bottom edge.
        bottom = master.rail(0) not in ("", bottom_rail)
        top = master.rail(master.height) != bottom_rail if master.rail(master.height) else bottom ^ round(rows) % 2
        stance = np.select(
            [self.resource != resource, self.flipped == bottom, self.flipped == top], [NONE, 0, FLIPPED], NONE
        )
        on_own_rows = np.where(own_rows != NONE, stance, NONE)
        return on_own_rows if (on_own_rows != NONE).any() else stance


def read_rows(file: DefFile, library: Library) -> RowPlan:
    _, rows, sites = listed_rows(file, library)
    return _without_overlays(_inside_die(file, rows), sites)


def listed_rows(file: DefFile, library: Library) -> tuple[Indices, Rows, list[Site]]:
    """The core's rows as the file has them, and the first token of each. A row's `resource` is among the sites."""
    first = file.statements("row")
    last = file.semicolon(first)
    file.refuse(last < first + 6, first + 1, "row {} is incomplete; expected `ROW name site x y orientation`")
    example, site_of = distinct(file.word[first + 2])
    site_names = names.plain(file.text(first[example] + 2))
    unknown = np.array([name not in library.sites for name in site_names], bool)
    file.refuse(unknown, first[example] + 2, "no LEF defines the site {}; add the technology LEF with --lef")
    sites = [library.sites[name] for name in site_names]
    abreast = [any(library.sites.get(name, s).width < s.width for name, _ in s.pattern) for s in sites]
    cause = "the ROWPATTERN of {} puts sites side by side, which is not supported; write a row for each run of sites"
    file.refuse(np.array(abreast, bool), first[example] + 2, cause)
    in_core = ~np.array([site.is_pad for site in sites], bool)[site_of]
    first = first[in_core]
    site_of = site_of[in_core]
    if not len(first):
        raise file.error("has rows for pads only; add rows for the core", file.statements("row")[0])
    width, height = np.array([(site.width, site.height) for site in sites])[site_of].T
    x, y = file.lengths(first[:, None] + [3, 4], "a row's origin").T
    orientation = file.orientations(first + 5)
    count = np.ones((len(first), 2))
    repeated = file.spell(first + 6, "do")
    count[repeated] = file.numbers(np.minimum(first[repeated, None] + [7, 9], file.end), "a count of sites", 2**30)
    vertical = (count[:, 1] > 1) | (orientation >= FIRST_SIDEWAYS)
    file.refuse(vertical, first + 1, "row {} is vertical, which is not supported; turn the design")
    stepped = np.flatnonzero(repeated & file.spell(np.minimum(first + 10, file.end), "step") & (count[:, 0] > 1))
    step = file.lengths(first[stepped] + 11, "a row's step")
    if len(wrong := stepped[(step != 0) & (abs(step - width[stepped]) > TOLERANCE)]):
        k = wrong[0]
        found = step[stepped == wrong[0]][0]
        cause = f"this row steps by {found:g} microns, but its site is {width[k]:g} wide in the LEF"
        raise file.error(f"{cause}; use the LEF that the DEF was made with, at the same scale", first[k])
    flipped = (orientation & 1).astype(np.int32)
    rows = Rows(x, y, height, width, count[:, 0].astype(np.int64), site_of, flipped)[count.min(1) >= 1]
    if not len(rows):
        raise file.error("no row has any site; correct the rows", first[0])
    return first[count.min(1) >= 1], rows, sites


def _inside_die(file: DefFile, rows: Rows) -> Rows:
    """Rows of one site at a time, as those of different sites may lie over each other."""
    die = read_die(file)
    if not len(die):
        return rows
    outside = outside_polygon(die, np.concatenate([rows.boxes[:, :2].min(0), rows.boxes[:, 2:].max(0)]))
    if not len(overlaps(rows.boxes, outside, most=1)[0]):
        return rows
    rows = Rows.joined([free_segments(rows[rows.resource == site], outside) for site in np.unique(rows.resource)])
    if not len(rows):
        raise file.error("no row lies inside the DIEAREA; correct it", file.statements("diearea")[0])
    return rows


def _without_overlays(rows: Rows, sites: list[Site]) -> RowPlan:
    """On entry a row's `resource` is its site, and its `kind` says whether it is upside down."""
    tall, short = overlaps(rows.boxes, rows.boxes)
    tall, short = (part[rows.height[tall] > rows.height[short] + TOLERANCE] for part in (tall, short))
    plain = ~np.isin(np.arange(len(rows)), tall)
    level = abs(rows.y[tall] - rows.y[short]) <= TOLERANCE
    under = {}
    for site in np.unique(rows.resource[tall]):
        starts_here = level & (rows.resource[tall] == site)
        orientation = np.full(len(rows), NONE)
        orientation[short[starts_here]] = rows.kind[tall[starts_here]] * FLIPPED
        under[site] = orientation[plain]
    rows = rows[plain]
    example, resource = distinct(rows.resource)
    kinds, kind = distinct(resource, rows.kind, *under.values())
    return RowPlan(
        rows=replace(rows, resource=resource, kind=kind),
        sites=[sites[site] for site in rows.resource[example]],
        resource=resource[kinds],
        flipped=rows.kind[kinds],
        under={sites[site].name: marked[kinds] for site, marked in under.items()},
    )
