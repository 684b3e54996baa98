"""Makes one ONNX build for transformers.js with the standard tools: `export_onnx.py RECIPE SOURCE OUT`.

SOURCE is a model for a graph, and a graph's folder for a quantization. OUT gets transformers.js's layout.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import onnx

GRAPH = "model.onnx"
BLOCK = 32


def export(recipe: str, model: str, work: Path) -> None:
    """Optimum is the standard exporter. ONNX Runtime's model builder writes fused attention and norms."""
    if recipe == "optimum":
        exporter = ["optimum.exporters.onnx", "-m", model, "--task", "text-generation-with-past"]
        command = [*exporter, "--dtype", "fp32", str(work)]
    else:
        target = {"fused": ["-p", "fp32", "-e", "cpu"], "webgpu": ["-p", "int4", "-e", "webgpu"]}[recipe]
        options = ["hf_token=false", "use_webgpu_fp32=true", "fuse_mlp_gate_up=true"]
        places = ["-i", model, "-o", str(work), "-c", str(work / "cache")]
        command = ["onnxruntime_genai.models.builder", *places, *target, "--extra_options", *options]
    subprocess.run([sys.executable, "-m", *command], check=True)


def quantize(recipe: str, source: Path, work: Path) -> None:
    from onnxruntime.quantization import QuantType, quantize_dynamic
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

    graph = onnx.load(source)
    if recipe.startswith("dynamic"):
        # The inputs of `down_proj` have the outliers that one scale for a whole tensor suits worst.
        spared = [
            node.name for node in graph.graph.node if "down_proj" in node.name or "lm_head" in node.name
        ]
        quantize_dynamic(
            graph,
            work / GRAPH,
            op_types_to_quantize=["MatMul"],
            per_channel=True,
            weight_type=QuantType.QInt8,
            nodes_to_exclude=spared if recipe == "dynamic-mixed" else [],
            use_external_data_format=True,
            extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
        )
    else:
        bits = {"q4": 4, "q8": 8}[recipe]
        quantizer = MatMulNBitsQuantizer(graph, bits, BLOCK, is_symmetric=True, accuracy_level=4)
        quantizer.process()
        quantizer.model.save_model_to_file(str(work / GRAPH), use_external_data_format=True)


def fix_head_size(graph: Any, config: Path) -> None:
    """The model builder leaves it open, and transformers.js sizes its empty cache by it."""
    shape = json.loads(config.read_text())
    size = shape.get("head_dim") or shape["hidden_size"] // shape["num_attention_heads"]
    for value in (*graph.graph.input, *graph.graph.output):
        if value.name.startswith(("past_key_values.", "present.")):
            value.type.tensor_type.shape.dim[-1].dim_value = size


def publish(graph: Any, config: Path, out: Path) -> None:
    """The folder appears only when it is whole."""
    draft = out.with_name(f"{out.name}.part")
    shutil.rmtree(draft, ignore_errors=True)
    (draft / "onnx").mkdir(parents=True)
    shutil.copyfile(config, draft / "config.json")
    fix_head_size(graph, config)
    onnx.save(graph, draft / "onnx" / GRAPH, save_as_external_data=True, location=f"{GRAPH}_data")
    draft.rename(out)


def main(recipe: str, source: str, out: Path) -> None:
    with tempfile.TemporaryDirectory(dir=out.parent) as name:
        work = Path(name)
        if recipe in ("optimum", "fused", "webgpu"):
            from huggingface_hub import snapshot_download

            if not Path(source).is_dir():
                source = snapshot_download(source, allow_patterns=["*.json", "*.safetensors", "*.jinja"])
            export(recipe, source, work)
        else:
            quantize(recipe, Path(source, "onnx", GRAPH), work)
        publish(onnx.load(work / GRAPH), Path(source, "config.json"), out)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
