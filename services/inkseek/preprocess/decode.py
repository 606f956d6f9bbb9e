"""An image file to upright 8-bit sRGB pixels of bounded size."""

import io

import numpy as np
import pillow_heif
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from inkseek import limits
from inkseek.arrays import Pixels
from inkseek.errors import InvalidArgument

pillow_heif.register_heif_opener()
# `decode` applies limits.IMAGE_PIXELS itself. Pillow's own limit would warn about phone photos.
Image.MAX_IMAGE_PIXELS = None

# Pillow knows more formats, some of which run other programs.
FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "GIF", "BMP", "AVIF", "HEIF", "JPEG2000", "PPM")
_SRGB = ImageCms.createProfile("sRGB")


def decode(data: bytes, longest: int) -> Pixels:
    """The file's first frame, shrunk until no side exceeds `longest`."""
    if not data:
        raise InvalidArgument("EMPTY_IMAGE", "the image is empty (0 bytes)")
    limits.check_image_bytes(len(data))
    try:
        with Image.open(io.BytesIO(data), formats=FORMATS) as image:
            _check_pixels(image)
            return _normalise(image, longest)
    except UnidentifiedImageError:
        raise InvalidArgument(
            "UNREADABLE_IMAGE", f"not an image, or its header is damaged (formats: {', '.join(FORMATS)})"
        ) from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError, OverflowError) as error:
        raise InvalidArgument("UNREADABLE_IMAGE", f"the image is corrupt or cut short: {error}") from None


def _check_pixels(image: Image.Image) -> None:
    if image.width * image.height > limits.IMAGE_PIXELS:
        raise InvalidArgument(
            "IMAGE_TOO_LARGE",
            f"the image has {image.width:,} x {image.height:,} pixels; the limit is {limits.IMAGE_PIXELS:,}",
        )


def _normalise(image: Image.Image, longest: int) -> Pixels:
    scale = min(1, longest / max(image.size))
    # JPEG can decode straight to a fraction of its size.
    image.draft(None, (max(1, round(image.width * scale)), max(1, round(image.height * scale))))
    ImageOps.exif_transpose(image, in_place=True)
    profile = image.info.get("icc_profile")
    image = _eight_bit(image)
    image.thumbnail((longest, longest), Image.Resampling.BICUBIC)
    if image.mode == "RGBA":
        image = _flatten(image)
    return np.asarray(_to_srgb(image, profile))


def _eight_bit(image: Image.Image) -> Image.Image:
    """To L, RGB, RGBA or CMYK. Pillow would clip deep greys rather than scale them."""
    if image.mode == "F" or image.mode.startswith("I"):
        levels = np.nan_to_num(np.asarray(image, np.float32), copy=False)
        # Scanners keep 10 to 14 bits in 16-bit files, and floats run to 1 or to 255.
        brightest = levels.max()
        white = 1 if brightest <= 1 else max(255, 2 ** np.ceil(np.log2(brightest + 1)) - 1)
        return Image.fromarray((levels.clip(0, white) * np.float32(255 / white) + 0.5).astype(np.uint8))
    if image.has_transparency_data:
        return image.convert("RGBA")
    if image.mode in ("L", "RGB", "CMYK"):
        return image
    return image.convert("L" if image.mode == "1" else "RGB")


def _flatten(image: Image.Image) -> Image.Image:
    """Lay over white, or over black where light ink would otherwise vanish."""
    visible = np.asarray(image.convert("L"))[np.asarray(image.getchannel("A")) > 127]
    all_light = visible.size > 0 and np.percentile(visible, 2) > 200
    ground = Image.new("RGB", image.size, "black" if all_light else "white")
    ground.paste(image, mask=image)
    return ground


def _to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if profile:
        try:
            return ImageCms.profileToProfile(image, io.BytesIO(profile), _SRGB, outputMode="RGB") or image
        except ImageCms.PyCMSError:
            pass  # Viewers also ignore a profile that is damaged or is for another colour space.
    return image.convert("RGB")
