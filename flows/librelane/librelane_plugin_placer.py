"""A LibreLane step that runs placer-plugin in place of OpenROAD's global placer."""

from pathlib import Path

from librelane.steps import Step
from librelane.steps.openroad import GlobalPlacement


@Step.factory.register()
class PlacerPluginPlacement(GlobalPlacement):
    """Places all standard cells with placer-plugin. It takes the variables of the step that it replaces."""

    id = "PlacerPlugin.GlobalPlacement"
    name = "Global Placement (placer-plugin)"

    def get_script_path(self) -> str:
        return str(Path(__file__).resolve().with_name("step.tcl"))
