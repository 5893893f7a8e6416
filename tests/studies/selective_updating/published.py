"""Figures from El Maaroud and Zhang, Selective Updating for Customer Segmentation under Concept Drift.

Open Access Library Journal 13(11), 2026, doi:10.4236/oalib.1116096, CC BY 4.0.
"""

# Table 5, from which Table 6 follows.
POLICIES = ("static", "periodic", "quality-only", "reward", "incremental")
SILHOUETTES = {
    ("Instacart", "birch"): (0.8795, 0.8920, 0.9185, 0.9230),
    ("Instacart", "minibatch-kmeans"): (0.3690, 0.5120, 0.7150, 0.7320, 0.3980),
    ("Ta-Feng", "birch"): (0.5060, 0.5210, 0.5580, 0.5640),
    ("Ta-Feng", "minibatch-kmeans"): (0.5060, 0.5150, 0.5780, 0.5890, 0.5180),
    ("Olist", "birch"): (0.8635, 0.8780, 0.9050, 0.9120),
    ("Olist", "minibatch-kmeans"): (0.4565, 0.5630, 0.6820, 0.6980, 0.4750),
}

# Tables 7 to 9: the 95% interval of reward less each baseline, to four places.
BASELINES = ("quality-only", "static", "periodic")
INTERVALS = {
    ("Instacart", "birch"): ((0.0042, 0.0047), (0.0415, 0.0455), (0.0295, 0.0325)),
    ("Instacart", "minibatch-kmeans"): ((0.0165, 0.0177), (0.3402, 0.3858), (0.2069, 0.2331)),
    ("Ta-Feng", "birch"): ((0.0057, 0.0063), (0.0543, 0.0614), (0.0403, 0.0451)),
    ("Ta-Feng", "minibatch-kmeans"): ((0.0106, 0.0114), (0.0797, 0.0863), (0.0695, 0.0774)),
    ("Olist", "birch"): ((0.0066, 0.0074), (0.0452, 0.0518), (0.0327, 0.0352)),
    ("Olist", "minibatch-kmeans"): ((0.0151, 0.0170), (0.2259, 0.2570), (0.1265, 0.1428)),
}

# Table 10, for BIRCH under the reward policy.
OPERATION_COLUMNS = (
    "deployed",
    "static",
    "next gain",
    "positive",
    "updates",
    "migration",
    "update ARI",
    "drift",
    "fit, s",
)
OPERATIONS = {
    "Instacart": ("0.9230", "0.8795", "+0.26", "65.3%", "16.7%", "0.0198", "0.9712", "33.8%", "0.0028"),
    "Ta-Feng": ("0.5640", "0.5060", "+0.23", "61.2%", "14.4%", "0.0041", "0.9921", "34.2%", "0.0045"),
    "Olist": ("0.9120", "0.8635", "+0.29", "69.8%", "24.1%", "0.0223", "0.9534", "38.6%", "0.0091"),
}


def silhouettes(cell):
    return dict(zip(POLICIES, SILHOUETTES[cell], strict=False))


def advantage(cell, baseline):
    return silhouettes(cell)["reward"] - silhouettes(cell)[baseline]


def interval(cell, baseline):
    return INTERVALS[cell][BASELINES.index(baseline)]
