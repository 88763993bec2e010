"""A network as one int8 ONNX file, which ONNX Runtime runs and from which training can take the weights back."""

import json
import logging
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import torch
from onnx.numpy_helper import to_array
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn

# The file's metadata says under this key which ONNX initializer holds each parameter, and whether transposed.
_LOCATIONS = "slotwise.parameters"
LEAST_ROUNDED = 2**15
"""Weights with fewer numbers stay floats."""
LEVELS = 64
"""On each side of zero, up to the largest weight of each output."""


def export_int8(
    network: nn.Module, sample: Mapping[str, Tensor], free_axes: Mapping[str, int], outputs: Sequence[str], path: Path
) -> None:
    """`sample` holds the arguments of `forward` in order; `free_axes` says how many leading axes of each may vary."""
    with TemporaryDirectory() as scratch, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The tracer's remarks are about code paths that these inputs never take.
        full = Path(scratch) / "full.onnx"
        torch.onnx.export(
            network.eval(),
            tuple(sample.values()),
            full,
            input_names=list(sample),
            output_names=list(outputs),
            dynamic_axes={name: {axis: f"{name}_{axis}" for axis in range(free_axes[name])} for name in sample},
            opset_version=20,
            dynamo=False,  # Tracing takes seconds, and Dynamo a minute.
        )
        model = onnx.load(full)
        onnx.helper.set_model_props(model, {_LOCATIONS: json.dumps(_locate(network, model))})
        logging.disable(logging.WARNING)  # The quantiser logs advice to the root logger.
        try:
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
        finally:
            logging.disable(logging.NOTSET)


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
            array = (arrays[f"{name}_quantized"] - arrays[f"{name}_zero_point"].astype(np.float32)) * arrays[
                f"{name}_scale"
            ]
        parameters[parameter] = torch.tensor(array.T if transposed else array)
    return parameters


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
