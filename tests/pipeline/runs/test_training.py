import shutil
from pathlib import Path

import pytest
from toys import toy_corpus

from nmt.frontend import Frontend
from nmt.model.config import ModelConfig
from nmt.settings.model import ModelSettings
from nmt.settings.training import TrainSettings
from nmt.training.checkpoints import training_name
from pipeline.recipe import Recipe
from pipeline.runs.training import _first_model, _identity

STORED = Path(__file__).parents[2] / "data" / "format-1" / "demo"


@pytest.fixture
def corpus(tmp_path):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    return toy_corpus(tmp_path, [[20, 21, 20], [20, 22]])


def test_released_checkpoints_are_still_found(corpus, tmp_path):
    def name(**settings):
        return _identity(tmp_path, ModelConfig.read(STORED), TrainSettings(**settings), [1, 64])

    assert name() == "9100ea350e2a"  # as the first release named this training
    assert len({name(), name(weight_decay=0.1), name(consistency=1)}) == 3


def test_a_new_setting_renames_only_the_trainings_that_use_it():
    class LaterModel(ModelSettings):
        heads: int = 1

    class LaterTraining(TrainSettings):
        noise: float = 0.0

    def name(model, train):
        return training_name([], model, train, [1, 64])

    before = name(ModelSettings(), TrainSettings())
    assert name(LaterModel(), LaterTraining()) == before
    assert name(LaterModel(heads=2), LaterTraining()) != before
    assert name(LaterModel(), LaterTraining(noise=0.1)) != before


def test_a_new_model_starts_from_the_words_frequencies(corpus):
    model = _first_model(
        Recipe(model=ModelConfig.read(STORED).settings), Frontend.load(STORED), corpus
    )
    odds = (model.softmax_bias[20:24] - model.softmax_bias[23]).exp()
    assert odds.tolist() == pytest.approx([4, 2, 2, 1])  # each count, plus one
