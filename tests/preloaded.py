"""What the server of forked.py loads. Each library is used once too, since the first use of some takes seconds."""

import gc
import io

import imageio.v3  # noqa: F401
import jinja2  # noqa: F401
import numba
import numpy as np
import pydantic
import rl_zoo3.exp_manager  # noqa: F401
import scipy.stats  # noqa: F401
import torch
from matplotlib.figure import Figure

numba.njit(lambda x: x + 1)(np.zeros(1)[0])
pydantic.create_model("Model", size=(int, pydantic.Field(1, gt=0)))()
torch.optim.Adam([torch.zeros(1)]).step()
Figure(layout="constrained").subplots().figure.savefig(io.BytesIO())
gc.freeze()
