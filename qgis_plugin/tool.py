"""What every tool of the toolbox has: a name, a group, tags, help and an icon."""

from __future__ import annotations

from qgis.core import QgsProcessingAlgorithm
from qgis.PyQt.QtGui import QIcon

from .toolbox import Declared

# QGIS sorts groups by name, so they are numbered.
GROUPS = {
    "main": "1 The main tool",
    "steps": "2 One step at a time",
    "planning": "3 A planner's questions",
    "unmapped": "4 Without a map",
    "setup": "5 Setup and sample",
}


class Tool(QgsProcessingAlgorithm):
    def __init__(self, declared: Declared) -> None:
        super().__init__()
        self._declared = declared

    def createInstance(self) -> Tool:
        return type(self)(self._declared)

    def name(self) -> str:
        return self._declared["name"]

    def displayName(self) -> str:
        return self._declared["title"]

    def groupId(self) -> str:
        return self._declared["group"]

    def group(self) -> str:
        return GROUPS[self.groupId()]

    def tags(self) -> list[str]:
        return self._declared["tags"]

    def icon(self) -> QIcon:
        return self.provider().icon()

    def shortDescription(self) -> str:
        return self._declared["help"]

    def shortHelpString(self) -> str:
        return self.shortDescription()
