"""The cuda engine. Without a card its kernels are compiled, and its plans run on a simulated one."""

import gc
import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

pytest.importorskip("cuda.bindings")

import laya_runtime as laya
from laya_runtime import engines
from laya_runtime.checkpoints.catalog import STARTER_FOLDER
from laya_runtime.checkpoints.config import read_config, read_embedder_config
from laya_runtime.checkpoints.weights import EMBEDDINGS, Tensor, read_weights, shapes
from laya_runtime.engines import network
from laya_runtime.engines.cuda import compiler, driver, engine, plan, steps
from laya_runtime.engines.cuda.tiling import HOPPER, HopperTile, Target, Tiling, product_kernels
from laya_runtime.engines.cuda.weights import HeldWeights
from laya_runtime.tokens.packing import Pack, Piece, bucket
from tests.runtime.networks import QUESTIONS, numbers, random_checkpoint, rows_of
from tests.runtime.simulated_gpu import H100, SimulatedGpu

STARTER = read_config(STARTER_FOLDER)
FLOAT16_ERROR = 0.03
SHARED_KIB = {Target(75): 64, Target(86): 99, HOPPER: 227}
STATUS = driver.cu.CUresult
needs_card = pytest.mark.skipif(
    engines.obstacle(engines.Placement("cuda", "gpu", "float16")) is not None, reason="needs an NVIDIA GPU"
)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """Its intermediate size ends within every tile's depth, and only the smallest tile divides it."""
    return random_checkpoint(tmp_path_factory.mktemp("tiny"), intermediate_size=80)


@cache
def exact(folder):
    return laya.load(folder, engine="onnx")


@pytest.fixture
def gpu(monkeypatch):
    simulated = SimulatedGpu()
    monkeypatch.setattr(driver, "find_card", lambda: H100)
    monkeypatch.setattr(driver, "shared_gpu", lambda card: simulated)
    return simulated


@pytest.fixture(scope="module", params=[None, 80, 75], ids=["own", "Ampere", "Turing"])
def real_gpu(request):
    """The card with its own kernels, and with those of older cards as portable code."""
    found = driver.find_card()
    if request.param and request.param >= found.architecture:
        pytest.skip("needs a later card")
    with pytest.MonkeyPatch.context() as patch:
        if request.param:
            patch.setattr(compiler, "architectures", lambda: [request.param])
        return driver.Gpu(found)


@pytest.fixture
def card(real_gpu, monkeypatch):
    monkeypatch.setattr(driver, "shared_gpu", lambda card: real_gpu)
    return real_gpu


def assert_close_to_float32(agent, folder, lengths):
    rows = rows_of(agent, lengths)
    assert numbers(agent, rows) == pytest.approx(numbers(exact(folder), rows), abs=FLOAT16_ERROR), lengths


def assert_embeds_as_float32(folder, pooling, activation):
    config = replace(read_embedder_config(folder / "encoder/config.json", pooling), activation=activation)
    checkpoint = read_weights(folder, read_config(folder))
    parameters = network.parameters({name: checkpoint[name] for name in shapes(config)})
    pieces = [Piece(tuple(range(length, 2 * length))) for length in (2, 40, 9, 200, 3)]
    packs = [Pack.of_pieces(some, checkpoint[EMBEDDINGS].map()) for some in (pieces, pieces[1:3])]
    vectors = []
    for name in ("cuda", "onnx"):
        _, embedder = engines.start_embedder(name, None, None, engines.Tuning(), config, parameters)
        vectors.append(np.concatenate(list(embedder.run(packs))))
    np.testing.assert_allclose(*vectors, atol=FLOAT16_ERROR)


@pytest.mark.parametrize("target", [Target(75), Target(80, portable=True), HOPPER], ids=str)
def test_the_kernels_compile(target):
    code = compiler.machine_code(target)
    assert code.startswith(b"\x7fELF") != target.portable
    names = [kernel.name for kernel in product_kernels(target)]
    names += ["fold", "attention_32", "attention_64", "norm_tokens", "gather", "deliver", "pool"]
    form = ".entry {}(" if target.portable else ".text.{}\0"
    assert [name for name in names if form.format(name).encode() not in code] == []


def test_a_card_that_is_newer_than_nvrtc_gets_portable_code(monkeypatch):
    monkeypatch.setattr(compiler, "architectures", lambda: [75, 80, 90])
    assert compiler.target_for(90) == HOPPER
    assert compiler.target_for(120) == Target(90, portable=True)
    assert not any(isinstance(each.tile, HopperTile) for each in product_kernels(compiler.target_for(120)))


@pytest.mark.parametrize(
    "arguments",
    [steps.Product, steps.Fold, steps.Attention, steps.Norm, steps.Gather, steps.Deliver, steps.Pool],
)
def test_arguments_mirror_their_struct(arguments):
    (body,) = re.findall(rf"struct {arguments.__name__} {{(.*?)}};", compiler.source(HOPPER), re.DOTALL)
    fields = []
    for kind, names in re.findall(r"(?m)^  (?:const )?(\S+) (.*?);", body):
        fields += [(name, "pointer" if kind.endswith("*") else kind) for name in names.split(", ")]
    kinds = {int: "int", float: "float", steps.Activation: "Activation"}
    assert fields == [(name, kinds.get(kind, "pointer")) for name, kind in arguments.__annotations__.items()]


def test_the_kernel_cache_is_used_and_survives_damage(monkeypatch, app_home):
    compiled = []
    monkeypatch.setattr(compiler, "_compile", lambda *given: compiled.append(given) or b"machine code")
    assert compiler.machine_code(HOPPER) == compiler.machine_code(HOPPER) == b"machine code"
    assert len(compiled) == 1
    (path,) = (app_home / "kernels").iterdir()
    for damaged in (b"", path.read_bytes()[:-3], path.read_bytes().upper()):
        path.write_bytes(damaged)
        assert compiler.machine_code(HOPPER) == b"machine code"
    assert compiler.machine_code(HOPPER) == b"machine code"
    assert len(compiled) == 4

    monkeypatch.setenv("LAYA_TUI_HOME", str(path))  # a file, in which no folder can be made
    assert compiler.machine_code(HOPPER) == b"machine code"


@given(
    target=st.sampled_from(list(SHARED_KIB)),
    processors=st.sampled_from([16, 40, 132]),
    heads=st.integers(1, 20),
    intermediate=st.sampled_from([16, 80, 384, 1152, 2624]),
    tokens=st.integers(1, 8192).map(bucket),
)
def test_every_product_is_covered_by_tiles_that_fit_the_card(target, processors, heads, intermediate, tokens):
    config = replace(STARTER, hidden=64 * heads, heads=heads, intermediate=intermediate)
    assert plan.uncovered(config) is None
    tensors = {name: Tensor(STARTER_FOLDER, 0, "F16", shape) for name, shape in shapes(config).items()}
    tiling = Tiling(product_kernels(target), processors)
    made = plan.make_plan(config, HeldWeights(network.parameters(tensors)), plan.Shape(tokens, 32), tiling)
    tiles = {kernel.name: kernel.tile for kernel in tiling.kernels}
    products = [step for step in made.steps if step.kernel in tiles]
    assert len(products) == 4 * (len(config.layers) + config.head_layers) + 3
    for step in products:
        tile, x, weight = tiles[step.kernel], step.arguments.x, step.arguments.weight
        assert step.shared_bytes <= SHARED_KIB[target] * 1024
        if isinstance(tile, HopperTile):
            for buffer, axes in step.maps:
                assert sum((axis.size - 1) * axis.stride for axis in axes) == buffer.height * buffer.width - 1
        else:
            assert step.blocks[0] * tile.outputs == weight.height
            assert step.blocks[1] * tile.tokens >= x.height > (step.blocks[1] - 1) * tile.tokens


@pytest.mark.parametrize("lengths", [[3], [30, 3, 90], [300, 77, 200]])
def test_a_plan_computes_the_network(gpu, tiny, lengths):
    assert_close_to_float32(laya.load(tiny, engine="cuda"), tiny, lengths)


def test_a_plan_whose_norms_are_steps_of_their_own(gpu, tiny, monkeypatch):
    plain = tuple(kernel for kernel in product_kernels(HOPPER) if not kernel.normed)
    monkeypatch.setattr(engine, "product_kernels", lambda target: plain)
    assert_close_to_float32(laya.load(tiny, engine="cuda"), tiny, [9, 20])
    assert [step.kernel for step in gpu.recorded[0]].count("norm_tokens") > 2


@pytest.mark.parametrize(("pooling", "activation", "heads"), [("first", "silu", 4), ("mean", "gelu", 2)])
def test_a_plan_computes_an_embedder(gpu, tmp_path, pooling, activation, heads):
    assert_embeds_as_float32(random_checkpoint(tmp_path, num_attention_heads=heads), pooling, activation)


def test_a_plan_for_no_head_layers(gpu, tmp_path):
    folder = random_checkpoint(tmp_path, head_layers=0)
    assert_close_to_float32(laya.load(folder, engine="cuda"), folder, [9, 20])


def add_a_large_number_and_take_it_away(weights):
    """A residual stream in float16 would lose all that it held before."""
    for layer, bias in (("self_attn.out_proj", 8192), ("linear2", -8192)):
        weights[f"head.layers.0.{layer}.weight"][:] = 0
        weights[f"head.layers.0.{layer}.bias"][::2] = bias


def test_a_plan_keeps_the_residual_stream_in_float32(gpu, tmp_path):
    folder = random_checkpoint(tmp_path, change=add_a_large_number_and_take_it_away)
    assert_close_to_float32(laya.load(folder, engine="cuda"), folder, [9, 20])


def test_graphs_are_reused_and_bounded(gpu, tiny, monkeypatch):
    monkeypatch.setattr(engine, "MOST_GRAPHS", 2)
    agent = laya.load(tiny, engine="cuda")
    for length, recordings in [(60, 1), (50, 1), (10, 2), (60, 2), (20, 3), (60, 3), (10, 4)]:
        assert_close_to_float32(agent, tiny, [length])
        assert len(gpu.recorded) == recordings
        assert len(gpu.graphs) <= 2


def test_runs_that_take_turns_keep_their_own_results(gpu, tiny):
    """A run leaves a pass on the card whenever it gives a result, and another thread may come next."""
    agent = laya.load(tiny, engine="cuda")
    packs = [Pack.of(rows_of(agent, [length]), agent._embeddings) for length in (5, 40, 9, 20)]
    alone = [next(agent._engine.run([pack])) for pack in packs]
    in_turns = zip(agent._engine.run(packs), agent._engine.run(packs[::-1]), strict=True)
    assert list(in_turns) == list(zip(alone, alone[::-1], strict=True))


def test_a_batch_is_decoded_while_the_card_works_on_its_later_packs(gpu, tiny, monkeypatch):
    agent, events = laya.load(tiny, engine="cuda"), []
    monkeypatch.setattr(
        gpu, "replay", lambda graph, replay=gpu.replay: (replay(graph), events.append("pass"))
    )
    monkeypatch.setattr("laya_runtime.agent.result", lambda answers: events.append("result"))
    agent.predict_batch(["a"] * 100, {"q": {"type": "noul", "instructions": "Is it?"}}, batch_size=10)
    assert (events.count("pass"), events.count("result")) == (10, 100)
    assert "pass" in events[events.index("result") :]


def test_a_pack_of_many_distinct_tokens_gets_more_memory_to_be_sent_from(gpu, tiny, monkeypatch):
    monkeypatch.setattr(engine, "_FIRST_INBOX_BYTES", 4096)
    agent = laya.load(tiny, engine="cuda")
    for lengths in ([5], [100, 100], [5]):
        assert_close_to_float32(agent, tiny, lengths)


def test_a_longer_pack_costs_no_graph_of_a_shorter_one(gpu, tiny):
    agent = laya.load(tiny, engine="cuda")
    for lengths in ([10], [100] * 8, [10]):
        numbers(agent, rows_of(agent, lengths))
    assert len(gpu.recorded) == 2


def test_a_full_card_is_an_error_that_passes_and_memory_goes_with_the_agent(gpu, tiny):
    agent = laya.load(tiny, engine="cuda")
    assert_close_to_float32(agent, tiny, [10])
    gpu.capacity = gpu.used
    with pytest.raises(laya.InferenceError, match="out of memory"):
        numbers(agent, rows_of(agent, [8000]))
    assert not agent.compiling
    assert_close_to_float32(agent, tiny, [10])
    del agent
    gc.collect()
    assert gpu.used == len(gpu.graphs) == 0


def test_auto_takes_the_cuda_engine_where_it_suits(gpu, tiny):
    agent = laya.load(tiny, compile=True, pad_to_multiple=16)
    assert (agent.engine, agent.device, agent.dtype) == ("cuda", "gpu", "float16")
    assert engines.choose(device="cuda:0") == engines.choose(device="auto") == engines.choose()
    assert engines.gpu_name() == "H100"


@pytest.mark.parametrize(
    ("card", "encoder", "options", "message"),
    [
        ({"architecture": 70}, {}, {}, "a Turing card"),
        ({"cuda_version": 11}, {}, {}, "this one is for CUDA 11"),
        ({"cuda_version": 12}, {}, {}, "not for CUDA 13: install this package with its `cuda12` extra"),
        ({}, {"num_attention_heads": 8}, {}, "heads 32 or 64 wide, not 16"),
        ({}, {"hidden_size": 96, "num_attention_heads": 3}, {}, "divides by 64"),
        ({}, {"intermediate_size": 72}, {}, "divides by 16"),
        ({}, {"max_position_embeddings": 2**17}, {}, "rows of at most"),
        ({}, {}, {"dtype": "float32"}, "dtype float16"),
        ({}, {}, {"quantize": 8}, "no quantize"),
    ],
)
@pytest.mark.filterwarnings("ignore:Running on the CPU")
def test_what_the_kernels_do_not_cover_goes_to_the_next_engine(
    gpu, monkeypatch, tmp_path, card, encoder, options, message
):
    monkeypatch.setattr(driver, "find_card", lambda: replace(H100, **card))
    monkeypatch.setattr(compiler, "version", lambda: (13, 0))
    folder = random_checkpoint(tmp_path, **encoder)
    with pytest.raises(laya.InputError, match=message):
        laya.load(folder, engine="cuda", **options)
    assert laya.load(folder, **options).engine != "cuda"
    assert gpu.used == 0


@pytest.fixture
def start_driver(monkeypatch):
    """Put a function in the place of `cuInit`, and leave MLX no GPU either."""
    monkeypatch.setattr(engines, "FASTEST_FIRST", (("cuda", "gpu"), ("onnx", "cpu")))
    monkeypatch.setattr(driver, "find_card", driver.find_card.__wrapped__)
    return lambda start: monkeypatch.setattr(driver.cu, "cuInit", start)


def without_a_driver(flags):
    raise RuntimeError("Failed to dlopen libcuda.so.1")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("start", [without_a_driver, lambda flags: (STATUS.CUDA_ERROR_NO_DEVICE,)])
def test_a_machine_without_a_card_takes_the_cpu_quietly(start_driver, start):
    start_driver(start)
    with pytest.raises(laya.InputError, match="finds no NVIDIA GPU"):
        engines.choose("cuda")
    assert engines.choose().device == "cpu"


@pytest.mark.parametrize(
    ("status", "cause"),
    [
        (STATUS.CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, "does not match its kernel module"),
        (STATUS.CUDA_ERROR_UNKNOWN, "CUDA_ERROR_UNKNOWN"),
    ],
)
def test_a_driver_that_cannot_start_is_named(start_driver, status, cause):
    start_driver(lambda flags: (status,))
    with pytest.warns(UserWarning, match=f"Running on the CPU.*{cause}"):
        assert laya.load("starter").device == "cpu"
    with pytest.raises(laya.InputError, match=cause):
        engines.choose("cuda")


@pytest.mark.parametrize("cause", ["out of memory", "busy"])
def test_auto_leaves_a_card_that_is_full_or_busy(gpu, tiny, monkeypatch, cause):
    if cause == "busy":
        busy = (STATUS.CUDA_ERROR_DEVICE_UNAVAILABLE,)
        monkeypatch.setattr(driver, "shared_gpu", lambda card: driver._checked(busy))
    gpu.capacity = 2**21  # The weights fit, and their workspace does not.
    with pytest.warns(UserWarning, match=f"The cuda engine could not start.*{cause}"):
        agent = laya.load(tiny)
    assert agent.engine != "cuda"
    assert_close_to_float32(agent, tiny, [10])
    assert gpu.used == 0
    with pytest.raises(laya.InferenceError, match=cause):
        laya.load(tiny, engine="cuda")


def test_a_card_without_its_extra_is_named(start_driver, monkeypatch):
    monkeypatch.setattr(engines, "_installed", lambda library: library == "onnxruntime")
    monkeypatch.setattr(shutil, "which", lambda program: f"/usr/bin/{program}")
    with pytest.warns(UserWarning, match="`cuda12` or `cuda13` extra"):
        assert engines.choose().device == "cpu"


@needs_card
def test_on_a_card_every_bucket_is_close_to_float32(card, tmp_path):
    folder = random_checkpoint(tmp_path, hidden_size=256, num_attention_heads=4, intermediate_size=592)
    agent, shortest = laya.load(folder, engine="cuda"), 9
    for longest in sorted({bucket(length) for length in range(1, 8193)}):
        assert_close_to_float32(agent, folder, [shortest])
        if longest <= 4096:
            assert_close_to_float32(agent, folder, [3, longest // 3, longest - longest // 3 - 3])
        shortest = longest + 1


@needs_card
def test_on_a_card_each_kind_of_product_is_close_to_float32(card, tmp_path, monkeypatch):
    """With the next two tests this runs every kernel. They are short enough for compute-sanitizer."""
    folder = random_checkpoint(tmp_path, hidden_size=256, num_attention_heads=4, intermediate_size=1088)
    monkeypatch.setattr(card, "processors", 3)  # so that a block of Hopper's takes several tiles
    kernels = product_kernels(card.target)
    for kernel in kernels:
        preferred = kernel._replace(start=-1e9)
        monkeypatch.setattr(engine, "product_kernels", lambda target, first=preferred: (first, *kernels))
        assert_close_to_float32(laya.load(folder, engine="cuda"), folder, [3, 200, 30])


@needs_card
@pytest.mark.parametrize(("pooling", "activation", "heads"), [("first", "silu", 4), ("mean", "gelu", 2)])
def test_on_a_card_an_embedder_is_close_to_float32(card, tmp_path, pooling, activation, heads):
    assert_embeds_as_float32(random_checkpoint(tmp_path, num_attention_heads=heads), pooling, activation)


@needs_card
def test_on_a_card_the_act_head_reads_any_number_of_options(card, tmp_path):
    def heed_the_features(weights):
        weights["act_head.layers.0.weight"][:, -4:] *= 20

    folder = random_checkpoint(tmp_path, change=heed_the_features)
    agent = laya.load(folder, engine="cuda")
    rows = [rows_of(agent, [200])[0]._replace(markers=tuple(range(1, 1 + n))) for n in (1, 2, 3, 33, 150)]
    given, wanted = ([out.act_probability for out in each.forward(rows)] for each in (agent, exact(folder)))
    assert given == pytest.approx(wanted, abs=0.003)
    assert max(wanted) - min(wanted) > 0.03


@needs_card
def test_on_a_card_the_residual_stream_is_kept_in_float32(card, tmp_path):
    folder = random_checkpoint(tmp_path, change=add_a_large_number_and_take_it_away)
    assert_close_to_float32(laya.load(folder, engine="cuda"), folder, [9, 20])


@needs_card
def test_on_a_card_threads_share_it_while_agents_come_and_go(tiny):
    agent, states = laya.load(tiny, engine="cuda"), ["late " * n for n in range(0, 400, 7)]

    def answer(state):
        assert laya.load(tiny, engine="cuda").predict(state, QUESTIONS)
        gc.collect()
        return agent.predict(state, QUESTIONS)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(answer, states)) == [agent.predict(state, QUESTIONS) for state in states]


@needs_card
def test_on_a_card_that_is_full_the_error_says_so(tiny):
    gpu = driver.shared_gpu(driver.find_card())
    with gpu.turn(), pytest.raises(laya.InferenceError, match="out of memory"):
        gpu.allocate(2**42)
    assert_close_to_float32(laya.load(tiny, engine="cuda"), tiny, [20])


@needs_card
def test_on_a_card_a_forked_process_is_told_to_load_after_the_fork(tiny, monkeypatch):
    agent = laya.load(tiny, engine="cuda")
    monkeypatch.setattr(os, "getpid", lambda: 0)
    with pytest.raises(laya.InferenceError, match="after the fork"):
        agent.predict("late", QUESTIONS)
