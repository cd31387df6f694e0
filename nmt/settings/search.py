from nmt.settings.base import Section


class SearchSettings(Section):
    pass
