from nmt.settings.base import Section


class TrainSettings(Section):
    pass
