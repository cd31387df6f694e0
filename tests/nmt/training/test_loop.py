import errno
from itertools import count
from threading import Event

import pytest
import torch
from toys import ARCHITECTURES, batch_of, same_weights, sentences, toy_corpus, toy_model, train

from nmt.errors import UserError
from nmt.settings.training import TrainSettings
from nmt.training.checkpoints import Checkpoints
from nmt.training.distributed import ProcessGroup
from nmt.training.selection import DevScores, averaged
from nmt.training.update import Update, learning_rate

ONE_EPOCH = {"epochs": 1, "optimizer": "sgd"}


@pytest.fixture
def corpus(tmp_path):
    return toy_corpus(tmp_path / "corpus", sentences(70, longest=4))  # 5 updates an epoch


def scripted(*bleus):
    """A validator that gives these scores in turn, and the weights that it was shown."""
    shown = []

    def validate(weights):
        shown.append(weights)
        return DevScores(10.0, bleus[len(shown) - 1], 0.0)

    return validate, shown


@pytest.mark.parametrize("optimizer", ["adam", "sgd", "adadelta"])
def test_a_stopped_training_ends_with_the_same_weights(optimizer, corpus, tmp_path, monkeypatch):
    def run(folder, **options):
        model = toy_model(dropout=0.3, softmax_partition=11)
        return train(model, corpus, tmp_path / folder, epochs=3, optimizer=optimizer, **options)

    _, expected = run("whole")
    stop, calls, update = Event(), count(1), Update.__call__
    monkeypatch.setattr(
        Update, "__call__", lambda *a: (update(*a), next(calls) == 7 and stop.set())
    )
    with pytest.raises(KeyboardInterrupt):
        run("parts", stop=stop)
    assert same_weights(run("parts")[1], expected)
    assert next(calls) == 16  # no update was made twice


def test_a_damaged_checkpoint_falls_back_to_the_one_before(corpus, tmp_path, caplog):
    _, expected = train(toy_model(), corpus, tmp_path, epochs=3)
    last = tmp_path / "15" / "15.pt"
    last.write_bytes(last.read_bytes()[:5000])
    assert same_weights(train(toy_model(), corpus, tmp_path, epochs=3)[1], expected)
    assert "15.pt is damaged" in caplog.text


def test_no_damage_to_a_checkpoint_goes_unseen(tmp_path):
    checkpoints, weights = Checkpoints(tmp_path, 2), torch.arange(50.0)
    for step in (1, 2):
        checkpoints.save(step, {"step": step, "weights": weights})
    last = tmp_path / "2" / "2.pt"
    whole, steps = last.read_bytes(), set()
    for at in range(len(whole)):
        last.write_bytes(whole[:at] + bytes([whole[at] ^ 0x10]) + whole[at + 1 :])
        state = checkpoints.latest()
        assert torch.equal(state["weights"], weights), at
        steps.add(state["step"])
    assert steps == {1, 2}  # some bytes are padding


def test_the_users_own_files_among_checkpoints_are_left_alone(corpus, tmp_path):
    theirs = [tmp_path / "15" / "best.pt", tmp_path / "kept" / "5.pt"]
    for path in theirs:
        path.parent.mkdir()
        path.write_text("mine")
    assert train(toy_model(), corpus, tmp_path, epochs=3)[0].progress.step == 15
    assert [path.read_text() for path in theirs] == ["mine", "mine"]


@pytest.mark.parametrize("name", ["default", "bahdanau"])
def test_a_last_micro_batch_of_padding_alone_adds_nothing(name, tmp_path):
    corpus = toy_corpus(tmp_path, sentences(33))
    halves, whole = (
        train(toy_model(**ARCHITECTURES[name]), corpus, tmp_path / folder, **sizes, **ONE_EPOCH)[1]
        for folder, sizes in (("halves", {"accumulate": 2}), ("whole", {"batch_size": 32}))
    )
    torch.testing.assert_close(halves, whole)


def test_a_full_disk_leaves_the_last_checkpoint(corpus, tmp_path):
    train(toy_model(), corpus, tmp_path, epochs=1)
    (tmp_path / "10").mkdir()
    (tmp_path / "10" / "unfinished").symlink_to("/dev/full")
    with pytest.raises(OSError) as failure:
        train(toy_model(), corpus, tmp_path, epochs=2)
    assert failure.value.errno == errno.ENOSPC
    assert [path.name for path in tmp_path.glob("[0-9]*/*")] == ["5.pt"]


def test_more_epochs_carry_on_and_fewer_start_again(corpus, tmp_path):
    def steps_reported(epochs):
        records = []
        train(toy_model(), corpus, tmp_path, report=records.append, epochs=epochs)
        return [record["step"] for record in records]

    assert steps_reported(3) == [5, 10, 15]
    assert steps_reported(4) == [20]
    assert steps_reported(2) == [5, 10]
    assert steps_reported(4) == []


def test_the_best_weights_are_kept_and_patience_runs_out(corpus, tmp_path):
    validate, shown = scripted(1, 5, 4, 3, 9)
    trainer, weights = train(toy_model(), corpus, tmp_path, validate, epochs=9, patience=2)
    assert trainer.progress.step == 20
    assert same_weights(weights, shown[1])
    assert not same_weights(weights, shown[3])


def test_the_average_of_the_latest_checkpoints_is_kept_when_it_is_best(corpus, tmp_path):
    validate, shown = scripted(1, 2, 2, 3, 9)  # first, second, their mean, third, its mean
    _, weights = train(toy_model(), corpus, tmp_path, validate, epochs=3, average=2)
    assert same_weights(weights, averaged([shown[1], shown[3]]))
    name = "softmax_bias"
    torch.testing.assert_close(weights[name], (shown[1][name] + shown[3][name]) / 2)


def test_a_loss_that_is_no_number_is_never_saved(corpus, tmp_path):
    model = toy_model()

    def spoil(record):
        if record["step"] == 10:
            model.softmax_bias.register_hook(lambda gradient: gradient * torch.nan)

    with pytest.raises(UserError, match="stopped being a number"):
        train(model, corpus, tmp_path, report=spoil, epochs=3)
    assert sorted(path.name for path in tmp_path.glob("*/*.pt")) == ["10.pt", "5.pt"]


def step_taken(corpus, **settings):
    model = toy_model()
    chosen = TrainSettings(precision="float32", **{"optimizer": "sgd", "clip_norm": 1e9} | settings)
    update, before = Update(model, chosen, ProcessGroup()), toy_model()
    update.rate.fill_(1.0)
    update(batch_of(corpus, range(6)))
    pairs = zip(model.parameters(), before.parameters(), strict=True)
    return torch.cat([(new - old).flatten() for new, old in pairs])


@pytest.mark.parametrize("parts", [{"accumulate": 3}, {"pass_tokens": 40}, {"pass_tokens": 1}])
def test_a_batch_in_parts_equals_the_whole(parts, corpus):
    torch.testing.assert_close(step_taken(corpus, **parts), step_taken(corpus))


def test_the_loss_is_divided_by_sentences_or_by_tokens(corpus):
    tokens_a_sentence = corpus.lengths[:6, 1].mean()
    by_sentence = step_taken(corpus, normalize_by="sentence")
    torch.testing.assert_close(by_sentence, step_taken(corpus) * tokens_a_sentence)


@pytest.mark.parametrize("optimizer", ["adam", "sgd"])
def test_weight_decay_shrinks_each_weight_by_its_share(optimizer, corpus):
    plain, decayed = (step_taken(corpus, optimizer=optimizer, weight_decay=d) for d in (0, 0.1))
    weights = torch.cat([part.flatten() for part in toy_model().parameters()])
    torch.testing.assert_close(decayed - plain, -0.1 * weights)


def test_the_gradient_is_clipped(corpus):
    assert step_taken(corpus, clip_norm=0.01).norm().item() == pytest.approx(0.01, rel=1e-2)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"learning_rate": 1, "warmup_steps": 3}, {0: 0.25, 3: 1, 50: 1, 75: 0.5, 99: 0.02}),
        ({"optimizer": "sgd", "decay_after": 5, "halve_every": 0.5}, {49: 1, 50: 0.5, 55: 0.25}),
        ({"optimizer": "adadelta", "warmup_steps": 0}, {0: 1, 99: 1}),
    ],
)
def test_the_rate_follows_its_schedule(settings, expected):
    rates = {step: learning_rate(TrainSettings(**settings), step, 10, 100) for step in expected}
    assert rates == pytest.approx(expected)
