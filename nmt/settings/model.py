from nmt.settings.base import Section


class ModelSettings(Section):
    pass
