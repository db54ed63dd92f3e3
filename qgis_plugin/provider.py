"""The `geoload` group of the Processing toolbox."""

from pathlib import Path

from processing.core.ProcessingConfig import ProcessingConfig, Setting
from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from .install_tool import INSTALL, InstallTool
from .job_tool import JobTool
from .location import SETTING, SETTING_LABEL
from .open_tool import OPEN, OpenTool
from .toolbox import TOOLS
from .update_tool import UPDATE, UpdateTool


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "geoload"

    def name(self) -> str:
        return "geoload"

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def svgIconPath(self) -> str:
        return str(Path(__file__).with_name("icon.svg"))

    def load(self) -> bool:
        ProcessingConfig.settingIcons[self.name()] = self.icon()
        setting = Setting(self.name(), SETTING, SETTING_LABEL, "", valuetype=Setting.FILE)
        ProcessingConfig.addSetting(setting)
        setting.read()
        self.refreshAlgorithms()
        return True

    def unload(self) -> None:
        ProcessingConfig.settings.pop(SETTING, None)

    def loadAlgorithms(self) -> None:
        for tool in TOOLS:
            self.addAlgorithm(JobTool(tool))
        for other in (OpenTool(OPEN), UpdateTool(UPDATE), InstallTool(INSTALL)):
            self.addAlgorithm(other)
