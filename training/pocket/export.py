"""Turns a run into diffusers and open_clip folders: python -m training.pocket.export RUN PACK [student|teacher]"""

import json
import shutil
import sys
from pathlib import Path

from diffusers import StableDiffusionPipeline
from safetensors.torch import load_file
from torch import Tensor
from transformers import CLIPTextConfig, CLIPTextModel, CLIPTokenizer

from training.pocket import networks
from training.pocket.dataset import CONTEXT
from training.pocket.networks import EMBEDDING, HEADS, MLP_RATIO, TEXT_LAYERS, VISION, WIDTH

LAYER_PARTS = {"ln_1": "layer_norm1", "ln_2": "layer_norm2", "attn.out_proj": "self_attn.out_proj",
               "mlp.c_fc": "mlp.fc1", "mlp.c_proj": "mlp.fc2"}  # fmt: skip


def clip_tokenizer(path: Path) -> CLIPTokenizer:
    fitted = json.loads(path.read_text())
    vocabulary = fitted["model"]["vocab"] | {token["content"]: token["id"] for token in fitted["added_tokens"]}
    return CLIPTokenizer(vocabulary, [tuple(pair) for pair in fitted["model"]["merges"]], model_max_length=CONTEXT)


def text_encoder(clip: dict[str, Tensor], tokenizer: CLIPTokenizer) -> CLIPTextModel:
    """CLIP's text tower under the names that transformers gives it."""
    weights = {
        "embeddings.token_embedding.weight": clip["token_embedding.weight"],
        "embeddings.position_embedding.weight": clip["positional_embedding"],
    }
    for kind in ("weight", "bias"):
        weights[f"final_layer_norm.{kind}"] = clip[f"ln_final.{kind}"]
        for layer in range(TEXT_LAYERS):
            source, target = f"transformer.resblocks.{layer}", f"encoder.layers.{layer}"
            for old, new in LAYER_PARTS.items():
                weights[f"{target}.{new}.{kind}"] = clip[f"{source}.{old}.{kind}"]
            for letter, part in zip("qkv", clip[f"{source}.attn.in_proj_{kind}"].chunk(3), strict=False):
                weights[f"{target}.self_attn.{letter}_proj.{kind}"] = part
    config = CLIPTextConfig(
        vocab_size=len(tokenizer),
        hidden_size=WIDTH,
        intermediate_size=WIDTH * MLP_RATIO,
        projection_dim=EMBEDDING,
        num_hidden_layers=TEXT_LAYERS,
        num_attention_heads=HEADS,
        max_position_embeddings=CONTEXT,
        hidden_act="gelu",
        bos_token_id=tokenizer.bos_token_id,
        eos_token_id=tokenizer.eos_token_id,
        pad_token_id=tokenizer.pad_token_id,
    )
    encoder = CLIPTextModel(config)
    getattr(encoder, "text_model", encoder).load_state_dict(weights)
    return encoder


def export_painter(run: Path, folder: Path, tokenizer: CLIPTokenizer, stage: str) -> None:
    vae, unet = networks.autoencoder(), networks.unet()
    vae.load_state_dict(load_file(run / "autoencoder.safetensors"))
    unet.load_state_dict(load_file(run / f"{stage}.safetensors"))
    StableDiffusionPipeline(
        vae=vae.half(),
        text_encoder=text_encoder(load_file(run / "clip.safetensors"), tokenizer).half(),
        tokenizer=tokenizer,
        unet=unet.half(),
        scheduler=networks.scheduler(),
        safety_checker=None,
        feature_extractor=None,
        requires_safety_checker=False,
    ).save_pretrained(folder)
    # Or else transformers would load half precision beside diffusers' single precision.
    config = folder / "text_encoder" / "config.json"
    config.write_text(config.read_text().replace('"float16"', '"float32"'))


def export_clip(run: Path, folder: Path, tokenizer: CLIPTokenizer) -> None:
    text = {"width": WIDTH, "mlp_ratio": MLP_RATIO, "layers": TEXT_LAYERS, "heads": HEADS, "context_length": CONTEXT,
            "vocab_size": len(tokenizer), "pad_id": tokenizer.pad_token_id, "hf_tokenizer_name": "."}  # fmt: skip
    config = {
        "model_cfg": {"embed_dim": EMBEDDING, "vision_cfg": VISION, "text_cfg": text},
        "preprocess_cfg": {"mean": [0.5] * 3, "std": [0.5] * 3, "interpolation": "bicubic", "resize_mode": "shortest"},
    }
    tokenizer.save_pretrained(folder)
    (folder / "open_clip_config.json").write_text(json.dumps(config, indent=2) + "\n")
    shutil.copyfile(run / "clip.safetensors", folder / "open_clip_model.safetensors")


def export(run: str | Path, pack: str | Path, stage: str = "student") -> None:
    run, pack = Path(run), Path(pack)
    tokenizer = clip_tokenizer(run / "tokenizer.json")
    export_painter(run, pack / "painter", tokenizer, stage)
    export_clip(run, pack / "clip", tokenizer)


if __name__ == "__main__":
    export(*sys.argv[1:])
