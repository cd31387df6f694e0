"""A decoder for each paper, behind the interface in `base`."""

from nmt.model.decoders.bahdanau import BahdanauDecoder
from nmt.model.decoders.base import Decoder
from nmt.model.decoders.luong import LuongDecoder
from nmt.model.decoders.plain import PlainDecoder
from nmt.model.decoders.rctm import RCTMDecoder
from nmt.model.decoders.rnmt import RNMTDecoder
from nmt.settings.model import DecoderName

DECODERS: dict[DecoderName, type[Decoder]] = {
    "plain": PlainDecoder,
    "bahdanau": BahdanauDecoder,
    "luong": LuongDecoder,
    "rctm": RCTMDecoder,
    "rnmt": RNMTDecoder,
}
