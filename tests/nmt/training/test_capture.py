"""Training through the GPU's branches: on a card where there is one, and always on a stand-in."""

from itertools import count, islice
from threading import Event

import numpy as np
import pytest
import torch
from toys import ARCHITECTURES, same_weights, sentences, toy_corpus, toy_model, train

from nmt.errors import UserError
from nmt.frontend import Frontend
from nmt.model.config import ModelConfig
from nmt.model.devices import explaining_memory
from nmt.model.network import Model
from nmt.settings.model import ModelSettings
from nmt.settings.training import TrainSettings
from nmt.speed import hardware
from nmt.speed.graphs import Recorder
from nmt.text.lines import read_parallel
from nmt.text.tokenizers import make_tokenizer
from nmt.text.vocabulary import count_words, most_frequent
from nmt.training import batches, rehearsal
from nmt.training.shapes import choose_shapes, fitting_shape
from nmt.training.update import Update
from nmt.training.validation import DevSet

BRIEF = {"batch_size": 4, "epochs": 1, "validate_every": 1, "learning_rate": 0.01}


@pytest.fixture
def corpus(tmp_path):
    """Two shapes, each replayed on a batch that it never saw."""
    return toy_corpus(tmp_path, sentences(12, 1, 3) + sentences(11, 4, 7))


@pytest.fixture
def losses(corpus, tmp_path):
    folders = count()

    def run(model, **settings):
        trainer, _ = train(model, corpus, tmp_path / f"run{next(folders)}", **BRIEF | settings)
        return [record["loss"] for record in trainer.progress.log]

    return run


@pytest.fixture
def recorded(monkeypatch):
    """The setting behind each graph that is recorded."""
    settings, record = [], Recorder.__call__
    monkeypatch.setattr(
        Recorder, "__call__", lambda self, work: settings.append(self.setting) or record(self, work)
    )
    return settings


def closely(expected, device):
    """A real card rounds to TF32, and adds in no fixed order."""
    return pytest.approx(expected, rel=2e-2 if device.type == "cuda" else 1e-4)


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_replayed_updates_follow_the_cpus(name, gpu, losses, recorded, monkeypatch, caplog):
    plain = {"optimizer": "sgd", "learning_rate": 0.5}  # Adam tells no gradient from a zero one
    replayed = losses(toy_model(**ARCHITECTURES[name]).to(gpu), **plain)
    assert recorded == ["train.capture"] * 2 and not caplog.text
    monkeypatch.setattr(hardware, "GPU_TYPES", set())
    monkeypatch.setattr(
        batches.Batches, "_plan", lambda b, epoch, *_: b._corpus.batches(4, 1, epoch)
    )
    assert replayed == closely(losses(toy_model(**ARCHITECTURES[name]), **plain), gpu)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"precision": "bfloat16"},
        {"optimizer": "sgd", "accumulate": 2},
        {"optimizer": "adadelta"},
        {"pass_tokens": 30},
        {"consistency": 1.0, "weight_decay": 0.1},
    ],
    ids=str,
)
def test_replays_draw_the_plain_updates_dropout(settings, gpu, losses, caplog):
    if "adadelta" in settings.values() and gpu.type == "cpu":
        pytest.skip("on a CPU, torch's Adadelta reads its rate on the host")
    plain, replayed = (
        losses(toy_model(dropout=0.4, softmax_partition=11).to(gpu), capture=capture, **settings)
        for capture in (False, True)
    )
    assert replayed == closely(plain, gpu) and not caplog.text


def test_a_graph_that_computes_something_else_is_not_used(gpu, losses, monkeypatch, caplog):
    plain = losses(toy_model().to(gpu), capture=False)
    monkeypatch.setattr(Recorder, "__call__", lambda self, work: lambda: (work(), work()))
    assert losses(toy_model().to(gpu)) == closely(plain, gpu)
    assert "Training without graphs" in caplog.text


def test_a_shortage_shows_before_the_first_update(gpu, corpus, tmp_path, monkeypatch):
    widths, update = [], Update.__call__

    def short_of_memory(self, batch):
        widths.append(batch.target.shape[1])
        if widths[-1] > 4:
            raise RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling cublasCreate")
        update(self, batch)

    monkeypatch.setattr(Update, "__call__", short_of_memory)
    with pytest.raises(UserError, match=r"out of memory\. Less"), explaining_memory("Less."):
        train(toy_model().to(gpu), corpus, tmp_path, **BRIEF)
    assert widths == [8]


@pytest.mark.parametrize("gpu", ["simulated"], indirect=True)  # a real card would stay broken
@pytest.mark.parametrize(
    ("cause", "message"),
    [("not permitted", r"\(not permitted\).*train.capture=false"), ("out of memory", "Less")],
)
def test_a_failed_capture_names_its_remedy(cause, message, gpu, losses, monkeypatch):
    def fail(*_):
        try:
            raise RuntimeError(f"{cause}\nMore lines.")
        finally:
            raise RuntimeError("operation failed due to a previous error during capture")

    monkeypatch.setattr(torch.cuda, "graph", fail)
    with pytest.raises(UserError, match=message), explaining_memory("Less."):
        losses(toy_model())


@pytest.mark.parametrize(("steps", "graphs"), [(20, 1), (15, 0)])
def test_shapes_past_the_room_run_plainly(steps, graphs, gpu, losses, recorded, monkeypatch):
    plain = losses(toy_model().to(gpu), capture=False)
    monkeypatch.setattr(rehearsal, "_MAX_STEPS", steps)
    assert losses(toy_model().to(gpu)) == closely(plain, gpu)
    assert len(recorded) == graphs


def test_few_shapes_hold_every_batch_with_the_least_padding():
    widths = np.array([[8, 4]] * 50 + [[16, 12]] * 20 + [[8, 8], [16, 8], [64, 8], [8, 32]])
    shapes = choose_shapes(widths, 3)
    assert shapes.tolist() == [[8, 4], [16, 12], [64, 32]]
    assert [fitting_shape(shapes, w).tolist() for w in ([8, 8], [24, 4])] == [[16, 12], [64, 32]]
    assert len(choose_shapes(widths, 99)) == 7


def test_living_recorders_never_share_a_stream(gpu):
    recorders = [r for _ in range(40) if (r := Recorder.of(gpu, "a"))]
    assert 1 < len(recorders) == len({recorder._stream for recorder in recorders}) <= 32
    freed = recorders.pop(1)._stream
    assert Recorder.of(gpu, "a")._stream == freed


def test_a_real_text_trains_validates_and_resumes(gpu, corpora, tmp_path, recorded, caplog):
    """With dropout, and with validation's graphs replayed between those of training."""
    tokenizers = [make_tokenizer("moses", language) for language in ("en", "de")]
    raw = read_parallel(*(corpora / "multi30k" / f"train.{t.language}.gz" for t in tokenizers))
    pairs = [
        [t.tokenize(line) for t, line in zip(tokenizers, p, strict=True)] for p in islice(raw, 272)
    ]
    lines = [[" ".join(pair[side]) for pair in pairs] for side in (0, 1)]
    words = [[word for word, _ in most_frequent(count_words(side), 300, 1)] for side in lines]
    frontend = Frontend.assemble("none", tokenizers, words)
    corpus = toy_corpus(
        tmp_path,
        [frontend.source_vocabulary.encode(source) for source, _ in pairs[16:]],
        [frontend.target_vocabulary.encode(target) for _, target in pairs[16:]],
    )
    architecture = ModelSettings(embedding_size=16, hidden_size=32, dropout=0.2)
    config = ModelConfig(
        architecture, *map(len, (frontend.source_vocabulary, frontend.target_vocabulary))
    )

    def dev_set(capture=True):
        settings = TrainSettings(capture=capture)
        return DevSet(islice(zip(*lines, strict=True), 16), frontend, config, gpu, settings)

    def run(folder, **options):
        torch.manual_seed(0)
        model, dev = Model(config).initialize().to(gpu), dev_set(options.get("capture", True))
        brief = {"epochs": 3, "batch_size": 32, "learning_rate": 0.02, "select_by": "perplexity"}
        trainer, weights = train(model, corpus, tmp_path / folder, dev, **brief | options)
        return [r["dev_perplexity"] for r in trainer.progress.log if "dev_bleu" in r], weights

    whole, weights = run("whole")
    assert whole[2] < whole[1] < whole[0] < 200
    assert recorded.count("train.capture") > 4 and not caplog.text
    assert dev_set()(weights).perplexity == closely(whole[2], gpu)  # the kept graphs kept up
    assert run("plain", capture=False)[0] == closely(whole, gpu)

    stop = Event()
    with pytest.raises(KeyboardInterrupt):
        run("parts", stop=stop, report=lambda record: record["step"] == 16 and stop.set())
    resumed, resumed_weights = run("parts")
    assert resumed == closely(whole, gpu)
    assert gpu.type == "cuda" or same_weights(resumed_weights, weights)


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_validation_records_once_and_follows_the_weights(name, gpu, recorded):
    tokenizers = [make_tokenizer("none", "en")] * 2
    frontend = Frontend.assemble("none", tokenizers, [list("abcdefgh")] * 2)
    models = [toy_model(seed, **ARCHITECTURES[name]) for seed in range(3)]

    def dev_set(capture):
        pairs = [("a b c", "c b a d"), ("h", "g g")]
        return DevSet(pairs, frontend, models[0].config, gpu, TrainSettings(capture=capture))

    kept, first = dev_set(True), {k: w.clone() for k, w in models[0].state_dict().items()}
    for model in models:
        assert kept(model.state_dict()) == closely(dev_set(False)(model.state_dict()), gpu)
    assert recorded == ["train.capture"] * 2  # the encoder and the step
    assert same_weights(first, models[0].state_dict())
