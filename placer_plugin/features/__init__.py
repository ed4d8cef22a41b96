"""DE-HNN features and the virtual-node hierarchy."""

from placer_plugin.features.groups import CELL_GROUPS, NET_GROUPS, Features

__all__ = ["CELL_GROUPS", "NET_GROUPS", "Features"]
