"""PyTorch with fused Adam, slicing its batches from tensors: no DataLoader."""

import time
from itertools import pairwise

import job
import torch
from torch import nn
from torch.nn.functional import cross_entropy

torch.set_num_threads(1)  # more is slower at this size; searches use processes
data, sizes, steps, rates = job.read()
x, y, val_x, val_y = (torch.from_numpy(data[key]) for key in ("x", "y", "val_x", "val_y"))


def train(rate):
    torch.manual_seed(0)
    layers = []
    for shape in pairwise(sizes):
        layers += [linear := nn.Linear(*shape), nn.ReLU()]
        nn.init.kaiming_normal_(linear.weight)
        nn.init.zeros_(linear.bias)
    model = nn.Sequential(*layers[:-1])
    optimizer = torch.optim.Adam(model.parameters(), rate, fused=True)
    losses, validations, batches = [], [], []
    for step in range(1, steps + 1):
        if not batches:
            order = torch.randperm(len(y))
            batches = list(zip(x[order].split(job.BATCH), y[order].split(job.BATCH), strict=True))
        inputs, labels = batches.pop(0)
        optimizer.zero_grad()
        loss = cross_entropy(model(inputs), labels)
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
        if step % (steps // job.VALIDATIONS) == 0:
            with torch.no_grad():
                z = model(val_x)
                accuracy = (z.argmax(1) == val_y).float().mean()
                validations.append((cross_entropy(z, val_y).item(), accuracy.item()))
    return validations[-1]


def warm_up():
    """The first optimizer imports much of PyTorch, which is start-up and not training."""
    torch.optim.Adam([torch.zeros(1, requires_grad=True)], fused=True).step()


if __name__ == "__main__":
    warm_up()
    began = time.perf_counter()
    job.report(job.over_cores(train, rates), time.perf_counter() - began)
