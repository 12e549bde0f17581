"""One name for each plant in the companion-planting tables, and its botanical family.

Both lists are model-labelled: a language model drew them up from the names alone, and no botanist
has checked them. Broad names such as "brassicas" stay apart from their members.
"""

import unicodedata

import pandas as pd

NOT_PLANTS = ('"', "almost everything", "relatives")

# standard name: its other spellings, plurals, synonyms and fragments
SYNONYMS = {
    "alyssum": ["sweet alyssum"],
    "amaranth": ["amaranthus cruentus"],
    "apple": ["apples"],
    "aubergine": ["eggplant"],
    "barley": ["malting barley"],
    "bean": ["beans", "dry beans"],
    "bee balm": ["bee balm monarda"],
    "beetroot": ["beet", "beets"],
    "blackberry": ["blackberries"],
    "blueberry": ["blueberries"],
    "broad bean": ["beans, fava", "fava"],
    "brussels sprout": ["brussell sprout", "brussels sprouts"],
    "bush bean": ["beans, bush", "bush"],
    "cabbage": ["cabbages"],
    "calendula": ["pot marigold"],
    "carrot": ["carrots"],
    "catnip": ["catmint"],
    "chamomile": ["chamomille"],
    "chard": ["chards", "silverbeet", "swiss chard"],
    "climbing bean": ["beans, pole", "pole", "runner"],
    "coriander": ["cilantro", "corier"],
    "cucumber": ["cucumbers"],
    "dandelion": ["delions"],
    "fruit trees": ["fruit tree"],
    "geranium": ["geraniums", "white geranium"],
    "grape": ["grape vine", "grapes"],
    "green bean": ["green beans", "snap beans"],
    "kale": ["kale cabbage"],
    "leek": ["leeks"],
    "maize": ["corn"],
    "marigold": ["marigolds"],
    "melon": ["melons"],
    "mint": ["mints"],
    "nasturtium": ["nasturtiums"],
    "onion": ["green onions", "onions"],
    "pea": ["peas"],
    "pepper": ["capsicum", "chili peppers", "peppers"],
    "petunia": ["petunias"],
    "phacelia": ["lacy phacelia"],
    "pigweed": ["redroot pigweed"],
    "potato": ["potatoes"],
    "pumpkin": ["pumpkins"],
    "radish": ["radishes"],
    "raspberry": ["raspberries"],
    "rose": ["roses"],
    "rue": ["common rue"],
    "savory": ["summer savory", "summer savoury"],
    "shallot": ["shallots"],
    "sorghum": ["grain sorghum"],
    "soybean": ["soybeans"],
    "strawberry": ["strawberries"],
    "sunflower": ["sunflowers"],
    "swede": ["rutabagas"],
    "sweet potato": ["sweet potatoes"],
    "tomato": ["tomatoes"],
    "turnip": ["turnips"],
    "vetch": ["hairy vetch"],
    "walnut": ["black walnut"],
}

# A plant with no relative in the tables is not listed.
FAMILIES = {
    "Amaranthaceae": "amaranth, atriplex, beetroot, chard, lamb's quarters, pigweed, spinach",
    "Amaryllidaceae": "alliums, chives, daffodils, garlic, leek, onion, shallot",
    "Apiaceae": (
        "angelica archangelica, anise, caraway, carrot, celery, chervil, coriander, dill, fennel, "
        "lovage, parsley, parsnip"
    ),
    "Asteraceae": (
        "aster, calendula, chamomile, chrysanthemums, cosmos, daisies, dandelion, echinacea, "
        "lettuce, marigold, southernwood, sow thistle, sunflower, tansy, tarragon, wormwood, "
        "yarrow, zinnia"
    ),
    "Boraginaceae": "borage, comfrey, phacelia",
    "Brassicaceae": (
        "alyssum, brassicas, broccoli, brussels sprout, cabbage, cauliflower, chinese cabbage, "
        "cress, field mustard, hedge mustard, horseradish, kale, kohlrabi, mustard, pac choi, "
        "rabe, radish, rape, swede, turnip"
    ),
    "Caryophyllaceae": "dianthus, spurrey",
    "Convolvulaceae": "morning glory, sweet potato",
    "Cucurbitaceae": "cucumber, cucurbits, gourds, melon, pumpkin, squash, zucchini",
    "Fabaceae": (
        "alfalfa, bean, broad bean, bush bean, climbing bean, clover, cowpea, crimson clover, "
        "fenugreek, green bean, legumes, lentils, lupin, pea, peanuts, soybean, sweet pea, vetch"
    ),
    "Lamiaceae": (
        "basil, bee balm, catnip, dead nettle, hyssop, lavender, lemon balm, marjoram, mint, "
        "oregano, pennyroyal, peppermint, rosemary, sage, savory, spearmint, thyme"
    ),
    "Pinaceae": "cedar, pine trees",
    "Plantaginaceae": "foxglove, snapdragons",
    "Poaceae": "barley, grains, grass, lemon grass, maize, rye-grass, sorghum, sudan grass, wheat",
    "Polygonaceae": "buckwheat, knotweed, rhubarb",
    "Rosaceae": (
        "apple, apricot, blackberry, bramble fruits, cherry, dewberries, raspberry, rose, "
        "stone fruits, strawberry"
    ),
    "Solanaceae": "aubergine, jimson weed, nightshades, pepper, petunia, potato, tobacco, tomato",
}

_STANDARD = {other: name for name, others in SYNONYMS.items() for other in others}


def standard_name(name: str) -> str | None:
    """Give a plant's standard name, or None for an entry that is not a plant."""
    name = unicodedata.normalize("NFKC", name).strip().lower()
    return None if name in NOT_PLANTS else _STANDARD.get(name, name)


def plant_families() -> pd.Series:
    """Give the model-labelled botanical family of each plant, indexed by standard name."""
    members = {plant: name for name, plants in FAMILIES.items() for plant in plants.split(", ")}
    return pd.Series(members, name="family")
