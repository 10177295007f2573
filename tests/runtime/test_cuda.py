"""The cuda engine. Without a card its kernels are compiled, and its plans run on a simulated one."""

import gc
import math
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

pytest.importorskip("cuda.bindings")

import laya_runtime as laya
from laya_runtime import engines
from laya_runtime.checkpoints.catalog import STARTER_FOLDER
from laya_runtime.checkpoints.config import read_config
from laya_runtime.checkpoints.weights import Tensor, shapes
from laya_runtime.engines import network
from laya_runtime.engines.cuda import compiler, driver, engine, plan, steps
from laya_runtime.engines.cuda.weights import HeldWeights
from laya_runtime.tokens.packing import bucket
from tests.runtime.networks import QUESTIONS, numbers, random_checkpoint, rows_of
from tests.runtime.simulated_gpu import H100, SimulatedGpu

STARTER = read_config(STARTER_FOLDER)
FLOAT16_ERROR = 0.03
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
    monkeypatch.setattr(driver, "shared_gpu", lambda: simulated)
    return simulated


def assert_close_to_float32(agent, folder, lengths):
    rows = rows_of(agent, lengths)
    assert numbers(agent, rows) == pytest.approx(numbers(exact(folder), rows), abs=FLOAT16_ERROR), lengths


@pytest.mark.parametrize("architecture", [80, 89, 90])
def test_the_kernels_compile(architecture):
    code = compiler.machine_code(architecture)
    assert code.startswith(b"\x7fELF")
    names = [*steps.PRODUCT_KERNELS, "finish", "fold", "attention", "norm_tokens", "gather", "deliver"]
    assert [name for name in names if f".text.{name}\0".encode() not in code] == []


@pytest.mark.parametrize(
    "arguments", [steps.Product, steps.Fold, steps.Attention, steps.Norm, steps.Gather, steps.Deliver]
)
def test_arguments_mirror_their_struct(arguments):
    (body,) = re.findall(rf"struct {arguments.__name__} {{(.*?)}};", compiler.source(), re.DOTALL)
    fields = []
    for kind, names in re.findall(r"(?m)^  (?:const )?(\S+) (.*?);", body):
        fields += [(name, "pointer" if kind.endswith("*") else kind) for name in names.split(", ")]
    kinds = {int: "int", float: "float", steps.Activation: "Activation"}
    assert fields == [(name, kinds.get(kind, "pointer")) for name, kind in arguments.__annotations__.items()]


def test_the_kernel_cache_is_used_and_survives_damage(monkeypatch, app_home):
    compiled = []
    monkeypatch.setattr(compiler, "_compile", lambda *given: compiled.append(given) or b"machine code")
    assert compiler.machine_code(90) == compiler.machine_code(90) == b"machine code"
    assert len(compiled) == 1
    (path,) = (app_home / "kernels").iterdir()
    for damaged in (b"", path.read_bytes()[:-3], path.read_bytes().upper()):
        path.write_bytes(damaged)
        assert compiler.machine_code(90) == b"machine code"
    assert compiler.machine_code(90) == b"machine code"
    assert len(compiled) == 4

    monkeypatch.setenv("LAYA_TUI_HOME", str(path))  # a file, in which no folder can be made
    assert compiler.machine_code(90) == b"machine code"


@given(
    heads=st.integers(1, 20),
    intermediate=st.sampled_from([16, 80, 384, 1152, 2624]),
    tokens=st.integers(1, 8192).map(bucket),
)
def test_every_product_is_covered_by_its_tiles(heads, intermediate, tokens):
    config = replace(STARTER, hidden=64 * heads, heads=heads, intermediate=intermediate)
    assert plan.uncovered(config) is None
    tensors = {name: Tensor(STARTER_FOLDER, 0, "F16", shape) for name, shape in shapes(config).items()}
    made = plan.make_plan(config, HeldWeights(network.parameters(tensors)), plan.Shape(tokens, 32), False)
    products = [step for step in made.steps if step.kernel in steps.PRODUCT_KERNELS]
    assert len(products) == 4 * (len(config.layers) + config.head_layers) + 3
    for kernel, product, blocks, _, shared_bytes in products:
        tile, _ = steps.PRODUCT_KERNELS[kernel]
        assert (blocks[0] * tile.outputs, product.inputs) == (product.weight.height, product.weight.width)
        assert blocks[1] == math.ceil(product.x.height / tile.tokens)
        assert shared_bytes <= 96 * 1024


@pytest.mark.parametrize("blas", [None, "installed"])
@pytest.mark.parametrize("lengths", [[3], [30, 3, 90], [300, 77, 200]])
def test_a_plan_computes_the_network(gpu, tiny, monkeypatch, lengths, blas):
    monkeypatch.setattr(plan, "_BLAS_FROM", 512 * 128)
    gpu.blas = blas
    assert_close_to_float32(laya.load(tiny, engine="cuda"), tiny, lengths)
    used_blas = any(isinstance(step, steps.BlasProduct) for step in gpu.recorded[0])
    assert used_blas == (blas is not None and sum(lengths) > 512)


@pytest.mark.parametrize("tile", steps.TILES)
def test_a_plan_with_each_tile(gpu, tmp_path, monkeypatch, tile):
    monkeypatch.setattr(plan, "_TILES_FROM", ((tile, 0), (steps.SMALL, 0)))
    folder = random_checkpoint(tmp_path)
    assert_close_to_float32(laya.load(folder, engine="cuda"), folder, [9, 20])
    assert tile.kernel(normed=False) in [step.kernel for step in gpu.recorded[0]]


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


def test_a_full_card_is_an_error_that_passes_and_memory_goes_with_the_agent(gpu, tiny):
    agent = laya.load(tiny, engine="cuda")
    assert_close_to_float32(agent, tiny, [10])
    gpu.capacity = gpu.used
    with pytest.raises(laya.InferenceError, match="out of memory"):
        agent.forward(rows_of(agent, [400]))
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
        ({"architecture": 75}, {}, {}, "an Ampere card"),
        ({"architecture": 999}, {}, {}, "a newer NVRTC"),
        ({"shared_bytes": 64 * 1024}, {}, {}, "96 KiB of shared memory"),
        ({"cuda_version": (11, 8)}, {}, {}, "this one is for CUDA 11"),
        ({}, {"num_attention_heads": 4}, {}, "heads 64 wide, not 32"),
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
    folder = random_checkpoint(tmp_path, **encoder)
    with pytest.raises(laya.InputError, match=message):
        laya.load(folder, engine="cuda", **options)
    assert laya.load(folder, **options).engine != "cuda"
    assert gpu.used == 0


def test_a_missing_driver_is_named(monkeypatch):
    def no_driver():
        raise RuntimeError("Failed to dlopen libcuda.so.1")

    monkeypatch.setattr(driver, "find_card", no_driver)
    with pytest.raises(laya.InputError, match="finds no NVIDIA GPU"):
        engines.choose("cuda")
    assert engines.choose().engine != "cuda"


@needs_card
@pytest.mark.parametrize("with_blas", [False, True])
def test_on_a_card_every_bucket_is_close_to_float32(tmp_path, monkeypatch, with_blas):
    if not with_blas:
        monkeypatch.setattr(driver.shared_gpu(), "blas", None)
    folder = random_checkpoint(tmp_path, hidden_size=256, num_attention_heads=4, intermediate_size=592)
    agent, shortest = laya.load(folder, engine="cuda"), 9
    for longest in sorted({bucket(length) for length in range(1, 8193)}):
        assert_close_to_float32(agent, folder, [shortest])
        if longest <= 4096:
            assert_close_to_float32(agent, folder, [3, longest // 3, longest - longest // 3 - 3])
        shortest = longest + 1


@needs_card
@pytest.mark.parametrize("tile", [*steps.TILES, "cuBLAS"], ids=str)
def test_on_a_card_each_kind_of_product_is_close_to_float32(tmp_path, monkeypatch, tile):
    """Between them these run every kernel, and are short enough for all of compute-sanitizer's tools."""
    if tile == "cuBLAS":
        monkeypatch.setattr(plan, "_BLAS_FROM", 0)
    else:
        monkeypatch.setattr(plan, "_TILES_FROM", ((tile, 0), (steps.SMALL, 0)))
    folder = random_checkpoint(tmp_path, hidden_size=256, num_attention_heads=4, intermediate_size=1088)
    assert_close_to_float32(laya.load(folder, engine="cuda"), folder, [3, 100, 30])


@needs_card
def test_on_a_card_the_residual_stream_is_kept_in_float32(tmp_path):
    folder = random_checkpoint(tmp_path, change=add_a_large_number_and_take_it_away)
    assert_close_to_float32(laya.load(folder, engine="cuda"), folder, [9, 20])


@needs_card
def test_on_a_card_the_act_head_reads_any_number_of_options(tmp_path):
    def heed_the_features(weights):
        weights["act_head.layers.0.weight"][:, -4:] *= 20

    folder = random_checkpoint(tmp_path, change=heed_the_features)
    agent = laya.load(folder, engine="cuda")
    rows = [replace(rows_of(agent, [200])[0], markers=tuple(range(1, 1 + n))) for n in (1, 2, 3, 33, 150)]
    given, wanted = ([out.act_probability for out in each.forward(rows)] for each in (agent, exact(folder)))
    assert given == pytest.approx(wanted, abs=0.003)
    assert max(wanted) - min(wanted) > 0.03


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
    gpu = driver.shared_gpu()
    with gpu.turn(), pytest.raises(laya.InferenceError, match="out of memory"):
        gpu.allocate(2**42)
    assert_close_to_float32(laya.load(tiny, engine="cuda"), tiny, [20])
