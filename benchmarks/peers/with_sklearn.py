"""scikit-learn's MLPClassifier. It trains in whole epochs and validates only at the end."""

import math
import time
import warnings

import job
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

warnings.simplefilter("ignore")  # that it stopped at max_iter, as asked
threadpool_limits(1)
data, sizes, steps, rates = job.read()


def train(rate):
    epochs = round(steps / math.ceil(len(data["y"]) / job.BATCH))
    model = MLPClassifier(
        sizes[1:-1],
        alpha=0,
        batch_size=job.BATCH,
        learning_rate_init=rate,
        max_iter=epochs,
        n_iter_no_change=epochs,
        random_state=0,
    ).fit(data["x"], data["y"])
    loss = log_loss(data["val_y"], model.predict_proba(data["val_x"]))
    return loss, model.score(data["val_x"], data["val_y"])


if __name__ == "__main__":
    began = time.perf_counter()
    job.report(job.over_cores(train, rates), time.perf_counter() - began)
