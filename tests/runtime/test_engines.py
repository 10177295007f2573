import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.util import find_spec

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import laya_runtime as laya
from laya_runtime import hardware
from laya_runtime.checkpoints.convert import convert
from laya_runtime.engines import network, onnx
from laya_runtime.engines.tiles import tiles
from laya_runtime.questions import parse_questions
from laya_runtime.tokens.packing import Pack, bucket, split
from laya_runtime.tokens.prompt import CACHED_PREFIXES
from tests.checkpoints import copy_of_starter
from tests.runtime.networks import QUESTIONS, numbers, random_checkpoint, rows_of

needs_mlx = pytest.mark.skipif(not find_spec("mlx"), reason="needs MLX")
ENGINES = ["onnx", pytest.param("mlx", marks=needs_mlx)]
LENGTHS = st.lists(st.integers(3, 30) | st.integers(3, 150), min_size=1, max_size=6)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return random_checkpoint(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(scope="module")
def load(tiny):
    return cache(lambda engine, dtype="float32", **more: laya.load(tiny, engine=engine, dtype=dtype, **more))


@pytest.fixture
def traced(monkeypatch):
    """The length of each pack for which MLX runs the network's Python code."""
    lengths, forward = [], network.forward

    def spy(ops, config, embeddings, *rest):
        lengths.append(len(embeddings))
        return forward(ops, config, embeddings, *rest)

    monkeypatch.setattr(network, "forward", spy)
    return lengths


@pytest.mark.parametrize("engine", ENGINES)
@settings(max_examples=8)
@given(lengths=LENGTHS)
@example(lengths=[100, 3, 9, 140, 10])
def test_packed_rows_equal_rows_run_alone(load, engine, lengths):
    rows = rows_of(load(engine), lengths)
    assert numbers(load(engine), rows) == pytest.approx(numbers(load("onnx"), rows, batch_size=1), abs=1e-4)


@given(lengths=LENGTHS, window=st.none() | st.integers(0, 40))
def test_tiles_show_a_token_exactly_its_own_row_within_the_window(load, lengths, window):
    pack = Pack.of(rows_of(load("onnx"), lengths), np.zeros((500, 1)))
    queries, keys, bias, places = tiles(pack, window)
    for token, place in enumerate(places):
        tile, query = divmod(place, queries.shape[1])
        row = range(pack.starts[token], pack.stops[token])
        assert queries[tile, query] == token
        seen = keys[tile][bias[tile, 0, query] == 0].tolist()
        assert seen == [key for key in row if window is None or abs(key - token) <= window]


@given(lengths=LENGTHS, max_rows=st.integers(1, 4), max_tokens=st.integers(1, 200))
def test_split_keeps_the_order_and_the_limits(load, lengths, max_rows, max_tokens):
    rows = rows_of(load("onnx"), lengths)
    runs = list(split(rows, max_rows, max_tokens))
    assert [row for run in runs for row in run] == rows
    assert all(0 < len(run) <= max_rows for run in runs)
    assert all(len(run) == 1 or sum(len(row.ids) for row in run) <= max_tokens for run in runs)


@needs_mlx
def test_pad_to_multiple_rounds_the_pack_up_and_keeps_the_answers(load, traced):
    rows = rows_of(load("mlx"), [20, 13])
    padded = numbers(load("mlx", pad_to_multiple=25), rows)
    assert traced == [50]
    assert padded == pytest.approx(numbers(load("mlx"), rows), abs=1e-4)


@needs_mlx
@pytest.mark.skipif(not shutil.which("g++"), reason="MLX needs g++ to compile for a CPU")
def test_compile_traces_once_for_each_bucket_and_reuses_no_answer(load, traced):
    requests = [rows_of(load("mlx"), lengths) for lengths in ([9, 11], [15, 7], [25], [40])]
    compiled = [numbers(load("mlx", compile=True, pad_to_multiple=32), rows) for rows in requests]
    assert traced == [32, 64]
    for rows, found in zip(requests, compiled, strict=True):
        assert found == pytest.approx(numbers(load("mlx"), rows), abs=1e-4)


@needs_mlx
@pytest.mark.parametrize("cached", [False, True])
def test_cache_prompts_spares_the_tokenizer_but_not_the_network(load, traced, monkeypatch, cached):
    agent, texts = load("mlx", cache_prompts=cached), []
    first = agent.predict("late", QUESTIONS)
    encode = agent.prompter.tokenizer.encode
    monkeypatch.setattr(agent.prompter.tokenizer, "encode", lambda text: texts.append(text) or encode(text))
    assert agent.predict("late", QUESTIONS) == first
    assert (texts == ["late"]) == cached
    assert len(traced) == 2


def test_the_prompt_cache_is_bounded(tiny, monkeypatch):
    agent, texts = laya.load(tiny), []
    questions = [{"q": {"type": "noul", "instructions": f"Is it {n}?"}} for n in range(CACHED_PREFIXES + 1)]
    for each in questions:
        agent.prepare("", each)
    monkeypatch.setattr(agent.prompter.tokenizer, "encode", lambda text: texts.append(text) or ())
    agent.prepare("", questions[1])
    assert texts == [""]
    agent.prepare("", questions[0])
    assert "noul question: Is it 0?" in texts


@needs_mlx
@pytest.mark.parametrize(("dtype", "tolerance"), [("float16", 0.03), ("bfloat16", 0.2)])
@pytest.mark.parametrize("lengths", [[5], [30, 3, 90], [200, 77]])
def test_a_16_bit_type_halves_the_weights_and_stays_close(load, dtype, tolerance, lengths):
    full, half, rows = load("mlx"), load("mlx", dtype), rows_of(load("mlx"), lengths)
    assert (half.dtype, half.weight_bytes) == (dtype, full.weight_bytes // 2)
    assert 0 < np.abs(numbers(half, rows) - numbers(full, rows)).max() < tolerance


@needs_mlx
@pytest.mark.skipif(not shutil.which("g++"), reason="MLX needs g++ to compile for a CPU")
def test_the_fused_gate_rounds_only_its_result():
    from laya_runtime.engines.mlx_ops import _FUSED_GATES, mx

    x = np.linspace(-3, 3, 101).astype(np.float16)
    gated = np.array(_FUSED_GATES["gelu"](mx.array(x), mx.array(x)))
    np.testing.assert_allclose(gated, network.gelu(x.astype(np.float32)) * x, rtol=1e-3)


@needs_mlx
def test_eight_bit_weights_are_smaller_and_stay_close(load):
    half, small = load("mlx", "float16"), load("mlx", "float16", quantize=8)
    rows = rows_of(half, [30, 3, 20])
    assert small.weight_bytes < half.weight_bytes / 1.3
    assert 0 < np.abs(numbers(small, rows) - numbers(half, rows)).max() < 0.05


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"engine": "mlx", "quantize": 4}, "must be 8"),
        ({"engine": "onnx", "quantize": 8}, "needs the mlx engine"),
        ({"engine": "onnx", "device": "gpu"}, "on the CPU only"),
        ({"engine": "cuda", "device": "cpu"}, "on the GPU only"),
        ({"device": "cuda:1"}, "CUDA_VISIBLE_DEVICES"),
        ({"threads": 0}, "above zero"),
        ({"threads": 10**6}, "at most"),
        ({"pad_to_multiple": 0}, "above zero"),
        ({"pad_to_multiple": 10**9}, "at most"),
    ],
)
def test_tuning_that_is_not_offered_is_refused(tiny, options, message):
    with pytest.raises(laya.InputError, match=message):
        laya.load(tiny, **options)


def test_the_onnx_engine_says_that_it_computes_in_float32(tiny):
    with pytest.warns(UserWarning, match="float32, not float16"):
        assert laya.load(tiny, engine="onnx", dtype="float16").dtype == "float32"


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("stored", ["float32", "bfloat16"])
def test_weights_stored_in_other_types_and_behind_a_link(load, tiny, tmp_path, engine, stored):
    convert(str(tiny), folder := tmp_path / "snapshot", dtype=stored)
    (folder / "model.safetensors").rename(tmp_path / "blob.safetensors")
    (folder / "model.safetensors").symlink_to("../blob.safetensors")
    rows = rows_of(load(engine), [12, 30])
    found = numbers(laya.load(folder, engine=engine, dtype="float32"), rows)
    assert found == pytest.approx(numbers(load(engine), rows), abs=1e-5 if stored == "float32" else 0.1)


@pytest.mark.parametrize("engine", ENGINES)
def test_eight_threads_get_their_own_answers(load, engine):
    agent, states = load(engine, cache_prompts=True), ["late " * n for n in range(16)]
    with ThreadPoolExecutor(8) as pool:
        together = pool.map(lambda state: agent.predict(state, QUESTIONS), states)
        alone = [agent.predict(state, QUESTIONS) for state in states]
    assert list(together) == alone


@pytest.mark.parametrize("engine", ENGINES)
def test_non_finite_output_is_an_error(tmp_path, engine):
    def damage(weights):
        weights["encoder.final_norm.weight"][0] = np.nan

    agent = laya.load(copy_of_starter(tmp_path, tensors=damage), engine=engine, dtype="float32")
    with pytest.raises(laya.InferenceError, match="non-finite output in float32"):
        agent.predict("late", {"urgent": QUESTIONS["urgent"]})


@needs_mlx
def test_compiling_is_set_only_while_a_gpu_meets_a_new_shape(tiny, monkeypatch):
    agent, seen, forward = laya.load(tiny, engine="mlx"), [], network.forward
    monkeypatch.setattr(network, "forward", lambda *given: seen.append(agent.compiling) or forward(*given))
    monkeypatch.setattr(agent._engine, "_on_gpu", True)
    for length in (9, 12, 17, 9):
        numbers(agent, rows_of(agent, [length]))
        assert not agent.compiling
    assert seen == [True, False, True, False]


@needs_mlx
def test_the_interpreter_exits_cleanly_after_mlx_ran_on_several_threads(tiny):
    script = f"""
import threading, laya_runtime as laya
def work():
    print(laya.load({str(tiny)!r}, engine="mlx").predict("late", {QUESTIONS})["model"], end=" ")
threads = [threading.Thread(target=work) for _ in range(3)]
for thread in threads:
    thread.start()
work()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout.count("laya-rl-agent"), done.stderr) == (0, 4, "")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("engine", ENGINES)
def test_a_forked_process_answers_or_is_told_to_load_after_the_fork(tiny, engine):
    script = f"""
import os, signal, threading, laya_runtime as laya
agent = laya.load({str(tiny)!r}, engine={engine!r}, threads=2)
expected = agent.predict("late", {QUESTIONS})
def work():
    try:
        print(agent.predict("late", {QUESTIONS}) == expected, flush=True)
    except laya.InferenceError as error:
        print(error, flush=True)
if os.fork() == 0:
    signal.alarm(20)
    (thread := threading.Thread(target=work)).start()
    thread.join()
    work()
    os._exit(0)
os.wait()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)
    assert done.stdout.count("True" if engine == "onnx" else "Load models only after the fork") == 2


def test_a_bucket_wastes_little_and_there_are_few():
    lengths = range(1, 8193)
    assert all(length <= bucket(length) < length + max(16, length / 8) for length in lengths)
    assert len({bucket(length) for length in lengths}) == 56


@needs_mlx
def test_filler_tokens_do_not_overflow_where_real_ones_do_not(tmp_path):
    def amplify_the_first_token(weights):
        """Attention averages a feature that only the token of lowest id has, and multiplies it hugely."""
        embeddings = weights["encoder.embeddings.tok_embeddings.weight"]
        embeddings[:, 0], embeddings[laya.load("starter").prompter.tokenizer.cls, 0] = 0, 100
        qkv, out = weights["encoder.layers.0.attn.Wqkv.weight"], weights["encoder.layers.0.attn.Wo.weight"]
        qkv[:], out[:] = 0, 0
        qkv[256, 0], out[0, 0] = 100, 100

    folder = random_checkpoint(tmp_path, change=amplify_the_first_token)
    state, questions = "The parcel is late again", {"team": QUESTIONS["team"]}
    plain, padded = (
        laya.load(folder, engine="mlx", dtype="float16", pad_to_multiple=multiple).predict(state, questions)
        for multiple in (1, 128)
    )
    probabilities = plain["answers"]["team"]["probabilities"]
    assert padded["answers"]["team"]["probabilities"] == pytest.approx(probabilities, abs=0.01)


@needs_mlx
def test_a_gpu_that_cannot_be_opened_leaves_the_cpu_and_a_notice():
    script = """
import mlx.core as mx, laya_runtime as laya
def refuse(*arrays):
    raise RuntimeError("[metal::load_device] No Metal device available.")
mx.default_device, mx.eval = lambda: mx.Device(mx.gpu), refuse
agent = laya.load("starter", dtype="float32")
print(agent.device, agent.predict("Refund me", laya.triage_questions())["answers"]["intent"]["choice"])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)
    assert done.stdout == "cpu refund\n"
    assert done.stderr.count("UserWarning: Running on the CPU.") == 1
    assert "MLX cannot use the GPU" in done.stderr


def test_a_run_in_a_fresh_home_writes_nothing_there(tmp_path):
    script = """
import laya_runtime as laya
laya.load("starter", engine="onnx").predict("Refund me", laya.triage_questions())
"""
    kept = {name: os.environ[name] for name in ("PATH", "PYTHONPATH", "SYSTEMROOT") if name in os.environ}
    homes = dict.fromkeys(("HOME", "USERPROFILE", "LOCALAPPDATA", "TMPDIR"), str(tmp_path))
    subprocess.run([sys.executable, "-c", script], env=kept | homes, check=True, timeout=120)
    assert list(tmp_path.rglob("*")) == []


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("0::/", {"cpu.max": "max 100000"}, 6),
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/pod/app", {"pod/cpu.max": "300000 100000", "pod/app/cpu.max": "max 100000"}, 3),
        ("2:cpu,cpuacct:/docker/1", {"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}, 1),
        ("2:cpu,cpuacct:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 6),
    ],
)
def test_onnx_runtime_keeps_to_the_cores_that_it_may_use(
    tiny, tmp_path, monkeypatch, groups, files, expected
):
    for name, content in (files | {"own": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content + "\n")
    monkeypatch.setattr(hardware, "_CGROUPS", tmp_path)
    monkeypatch.setattr(hardware, "_OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: range(6), raising=False)
    assert onnx_threads(tiny, monkeypatch) == expected


def test_threads_sets_the_number_of_workers(tiny, monkeypatch):
    assert onnx_threads(tiny, monkeypatch, threads=3) == 3


def onnx_threads(folder, monkeypatch, **options):
    seen, session = [], onnx.ort.InferenceSession

    def spy(model, session_options, *rest, **more):
        seen.append(session_options.intra_op_num_threads)
        return session(model, session_options, *rest, **more)

    monkeypatch.setattr(onnx.ort, "InferenceSession", spy)
    laya.load(folder, engine="onnx", **options)
    return seen[0]


def test_questions_that_were_parsed_before_never_stand_in_for_others():
    def labels(question):
        (parsed,) = parse_questions({"q": question})
        return repr([option.label for option in parsed.options])

    question = {"type": "choice", "instructions": "Which?"}
    for criteria in (
        [1, 0],
        [True, False],
        [1.0, 0.0],
        {"a": "", "b": ""},
        {"b": "", "a": ""},
        {"a": lambda: 0},
    ):
        question["criteria"] = criteria
        assert labels(question) == labels(question) == repr(list(criteria))
