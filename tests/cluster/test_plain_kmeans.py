import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_samples

from geoload.cluster.plain_kmeans import plain_kmeans
from geoload.cluster.validity import silhouettes

POINTS = np.random.default_rng(0).lognormal(size=(300, 5))


@pytest.mark.parametrize("k", [2, 5, 10])
def test_plain_kmeans_agrees_with_scikit_learn(k):
    theirs = KMeans(k, n_init=4, random_state=0).fit_predict(POINTS)
    assert adjusted_rand_score(theirs, plain_kmeans(POINTS, k, starts=4)) == 1


def test_silhouettes_agree_with_scikit_learn_also_for_a_cluster_of_one():
    labels = np.append(np.digitize(POINTS[:-1, 0], [1, 3]), 7)
    ours = silhouettes(cdist(POINTS, POINTS), labels)
    np.testing.assert_allclose(ours, silhouette_samples(POINTS, labels), atol=1e-7)
