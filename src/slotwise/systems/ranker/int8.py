"""A network as one int8 ONNX file, which ONNX Runtime runs and from which training can take the weights back."""

import json
import logging
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx.numpy_helper import to_array
from onnxruntime import InferenceSession
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn

from slotwise.errors import SlotwiseError

# The file's metadata says under this key which ONNX initializer holds each parameter, and whether transposed.
_LOCATIONS = "slotwise.parameters"
LEAST_ROUNDED = 2**15
"""Weights with fewer numbers stay floats."""
LEVELS = 64
"""On each side of zero, up to the largest weight of each output."""


def export_int8(
    network: nn.Module, sample: Mapping[str, Tensor], free_axes: Mapping[str, int], outputs: Sequence[str], path: Path
) -> None:
    """`sample` holds the arguments of `forward` in order; `free_axes` says how many leading axes of each may vary.

    Those axes must be longer than one in the sample, or the exporter takes them for fixed.
    """
    from onnxscript import optimizer  # It takes half a second to import, which reading a model need not pay.

    with _without_advice():
        program = torch.onnx.export(
            network.eval(),
            tuple(sample.values()),
            input_names=list(sample),
            output_names=list(outputs),
            dynamic_shapes=[dict.fromkeys(range(free_axes[name]), torch.export.Dim.DYNAMIC) for name in sample],
            opset_version=20,
            verbose=False,
            # The optimiser takes the 1e-8 that guards a square root for nought, and removes it.
            optimize=False,
        )
        assert program
        optimizer.inline(program.model)
        optimizer.fold_constants(program.model, onnx_shape_inference=True, output_size_limit=2**31)
        optimizer.remove_unused_nodes(program.model)
        model = program.model_proto
        _strip(model)
        _verify(model, network, sample)
        onnx.helper.set_model_props(model, {_LOCATIONS: json.dumps(_locate(network, model))})
        # Seven of the eight bits: processors without VNNI overflow on the full range.
        quantize_dynamic(
            model,
            path,
            op_types_to_quantize=["MatMul", "Gather"],
            nodes_to_exclude=_on_small_weights(model),
            weight_type=QuantType.QInt8,
            per_channel=True,
            reduce_range=True,
        )


def read_int8(path: Path) -> dict[str, Tensor]:
    """The parameters in an exported file, as floats under their PyTorch names."""
    model = onnx.load(path)
    arrays = {tensor.name: to_array(tensor) for tensor in model.graph.initializer}
    locations = json.loads(next(entry.value for entry in model.metadata_props if entry.key == _LOCATIONS))
    parameters = {}
    for parameter, (name, transposed) in locations.items():
        if name in arrays:
            array = arrays[name]
        else:
            levels = arrays[f"{name}_quantized"] - arrays[f"{name}_zero_point"].astype(np.float32)
            array = levels * arrays[f"{name}_scale"]
        parameters[parameter] = torch.tensor(array.T if transposed else array)
    return parameters


@contextmanager
def _without_advice() -> Iterator[None]:
    """The exporter logs each optional package that is absent, and the quantiser logs advice to the root logger."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings():
            # PyTorch trips over a deprecation of its own as it copies its graph.
            warnings.filterwarnings("ignore", ".*LeafSpec", FutureWarning)
            yield
    finally:
        logging.disable(logging.NOTSET)


def _strip(model: onnx.ModelProto) -> None:
    """Remove the exporter's notes, which hold stack traces with this machine's paths."""
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        part.ClearField("metadata_props")
    graph.ClearField("value_info")  # The quantiser infers shapes afresh, and rejects any that its changes contradict.


def _verify(model: onnx.ModelProto, network: nn.Module, sample: Mapping[str, Tensor]) -> None:
    session = InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"])
    exported = session.run(None, {name: tensor.numpy() for name, tensor in sample.items()})
    with torch.no_grad():
        results = network(*sample.values())
    for found, expected in zip(exported, [results] if isinstance(results, Tensor) else results, strict=True):
        if not np.allclose(found, expected.numpy(), rtol=1e-2, atol=1e-2):
            raise SlotwiseError(
                f"The network that torch {torch.__version__} exported gives other results than the trained one. "
                "Install the versions of torch and onnxscript that pyproject.toml starts from, and run this again."
            )


def _locate(network: nn.Module, model: onnx.ModelProto) -> dict[str, tuple[str, bool]]:
    """The exporter renames, transposes and merges parameters, so they are found by their contents."""
    arrays = {tensor.name: to_array(tensor) for tensor in model.graph.initializer}
    names = {(array.shape, array.tobytes()): name for name, array in arrays.items()}
    locations = {}
    for parameter, tensor in network.named_parameters():
        for transposed, array in enumerate((tensor.detach().numpy(), tensor.detach().numpy().T)):
            if name := names.get((array.shape, array.tobytes())):
                locations[parameter] = (name, bool(transposed))
                break
    return locations


def _on_small_weights(model: onnx.ModelProto) -> list[str]:
    """Nodes that int8 would make less exact and no faster."""
    large = {tensor.name for tensor in model.graph.initializer if np.prod(tensor.dims) >= LEAST_ROUNDED}
    return [node.name for node in model.graph.node if large.isdisjoint(node.input)]


_DAMPING = 0.01  # Of the inputs' mean square. It keeps weights from leaning on what the few inputs have in common.


@torch.no_grad()
def rounded(network: nn.Module, batches: Sequence[Mapping[str, Tensor]]) -> nn.Module:
    """A copy whose large linear layers lie on the levels that `export_int8` uses. `batches` are typical arguments."""
    network = deepcopy(network).eval()
    moments: dict[nn.Module, Tensor] = {}

    def note(layer: nn.Module, arguments: tuple[Tensor, ...]) -> None:
        inputs = arguments[0].flatten(0, -2)  # [N, in]
        moments.setdefault(layer, inputs.new_zeros(inputs.shape[1], inputs.shape[1])).addmm_(inputs.T, inputs)

    layers = [it for it in network.modules() if isinstance(it, nn.Linear) and it.weight.numel() >= LEAST_ROUNDED]
    hooks = [layer.register_forward_pre_hook(note) for layer in layers]
    for batch in batches:
        network(**batch)
    for layer, hook in zip(layers, hooks, strict=True):
        hook.remove()
        if layer in moments and moments[layer].any():
            layer.weight.copy_(_on_levels(layer.weight, moments[layer]))
    return network


def _on_levels(weight: Tensor, moments: Tensor) -> Tensor:
    """weight [out, in], and the inputs' second moments [in, in]. The strongest inputs' weights are rounded first."""
    order = moments.diagonal().argsort(descending=True, stable=True)
    moments = moments[order][:, order].double()
    moments.diagonal().add_(_DAMPING * moments.diagonal().mean())
    spread = torch.linalg.cholesky(moments.inverse(), upper=True).float()  # Row i passes input i's error to later ones.

    step = weight.abs().amax(1).clamp(min=1e-12) / LEVELS  # [out]
    levels = (weight.T[order] / step).contiguous()  # [in, out]
    # The exporter finds each output's step from its largest weight, so that one must stay.
    ends = levels.round() * (levels.abs() == levels.abs().amax(0))
    for at, row in enumerate(levels):
        nearest = torch.where(ends[at] != 0, ends[at], row.round().clamp(-LEVELS, LEVELS))
        levels[at + 1 :].addr_(spread[at, at + 1 :], (nearest - row) / spread[at, at])
        row.copy_(nearest)
    return (levels * step)[order.argsort()].T
