"""From a click to the mask of the body under it."""

from functools import cache
from importlib.util import find_spec
from typing import Any

import cv2
import numpy as np
import torch
lazy from transformers import Sam2Model

from adept_core.arrays import Bools, Image
from adept_core.errors import InputError
from adept_core.perception.adaptation.footage import moved

SAM = "facebook/sam2.1-hiera-tiny"
_SAM_SIDE, _SAM_MEAN, _SAM_SD = 1024, (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_TOLERANCES = (30, 20, 12, 6)  # levels of lightness; hue gets half
_LARGEST_SHARE, _MARGIN_PX = 0.3, 10


def _blob_at(mask: Bools, u: int, v: int) -> Bools:
    index = cv2.connectedComponents(mask.view(np.uint8))[1]
    return np.asarray((index == index[v, u]) & mask)


def grown_mask(rgb: Image, background: Image, u: int, v: int) -> Bools:
    """What moves there, or else what has that colour; then trimmed to the picture's edges by GrabCut."""
    guess, lab = _blob_at(moved(rgb, background), u, v), cv2.cvtColor(cv2.medianBlur(rgb, 5), cv2.COLOR_RGB2LAB)
    for tolerance in () if 0 < guess.mean() < _LARGEST_SHARE else _TOLERANCES:
        guess = _blob_at((np.abs(lab - lab[v, u].astype(int)) * (1, 2, 2)).max(axis=2) <= tolerance, u, v)
        if guess.mean() < _LARGEST_SHARE:
            break
    kernel = np.ones((2 * _MARGIN_PX + 1,) * 2, np.uint8)
    marks = np.where(guess, cv2.GC_PR_FGD, cv2.GC_PR_BGD * cv2.dilate(guess.view(np.uint8), kernel)).astype(np.uint8)
    cv2.circle(marks, (u, v), 2, (cv2.GC_FGD,), -1)
    left, top, width, height = cv2.boundingRect(cv2.dilate(marks, kernel))
    near = np.s_[top : top + height, left : left + width]
    if (marks[near] % 2).all():
        return guess
    cv2.setRNGSeed(0)
    models = np.zeros((1, 65)), np.zeros((1, 65))
    marks[near] = cv2.grabCut(rgb[near].copy(), marks[near].copy(), (0, 0, 0, 0), *models, 2, cv2.GC_INIT_WITH_MASK)[0]
    rings = cv2.findContours(_blob_at(marks % 2 > 0, u, v).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    return np.asarray(cv2.fillPoly(np.zeros_like(marks), rings, (1,)) > 0)


@cache
def _sam() -> Any:
    if not find_spec("transformers"):
        raise InputError('SAM is an extra. In the project\'s folder, run: pip install ".[sam]"')
    try:
        return Sam2Model.from_pretrained(SAM, use_safetensors=True).eval()
    except OSError as error:
        raise InputError(f"{SAM} cannot be fetched from Hugging Face; its first use needs the internet") from error


@torch.inference_mode()
def sam_masks(rgb: Image, points: list[tuple[int, int]]) -> list[Bools]:
    size = rgb.shape[1::-1]
    picture = (cv2.resize(rgb, (_SAM_SIDE, _SAM_SIDE)) / 255 - _SAM_MEAN) / _SAM_SD
    prompts = torch.tensor((np.array(points) + 0.5) * _SAM_SIDE / size).float()[None, :, None]
    output = _sam()(pixel_values=torch.tensor(picture).float().permute(2, 0, 1)[None], input_points=prompts)
    return [
        np.asarray(cv2.resize(masks[scores.argmax()].numpy(), size) > 0)
        for masks, scores in zip(output.pred_masks[0], output.iou_scores[0], strict=True)
    ]
