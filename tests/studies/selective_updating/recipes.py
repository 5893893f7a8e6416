"""The paper's Table 2: each public data set as order lines, oldest first, under Segue's field names."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

FIELDS = ["customer_id", "order_id", "time", "quantity", "unit_price"]
MOST_ROWS = 500_000


def lines(*columns):
    table = pd.DataFrame(dict(zip(FIELDS, columns, strict=True))).dropna()
    return table.sort_values("time", kind="stable", ignore_index=True).head(MOST_ROWS)


def olist(orders, order_items, customers, freight=True):
    """Delivered orders. The person is customer_unique_id, and an item's value includes its freight."""
    rows = order_items.query("price > 0").merge(orders.query("order_status == 'delivered'")).merge(customers)
    price = rows.price + rows.freight_value if freight else rows.price
    return lines(rows.customer_unique_id, rows.order_id, pd.to_datetime(rows.order_purchase_timestamp), 1.0, price)


def ta_feng(transactions, baskets=True):
    """A customer's purchases on one date are one basket. The source has no finer grouping than its rows."""
    rows = transactions.query("AMOUNT > 0")
    order = rows.groupby(["CUSTOMER_ID", "TRANSACTION_DT"]).ngroup() if baskets else rows.index.to_series()
    return lines(
        rows.CUSTOMER_ID, order, pd.to_datetime(rows.TRANSACTION_DT), rows.AMOUNT, rows.SALES_PRICE / rows.AMOUNT
    )


def instacart(orders, order_products):
    """There are no dates or prices: everyone starts on 1 January 2017, and each product is one unit of weight one."""
    orders = orders.sort_values(["user_id", "order_number"])
    days = orders.days_since_prior_order.fillna(0).groupby(orders.user_id).cumsum()
    hours = pd.to_timedelta(24 * days + orders.order_hour_of_day.fillna(0), unit="h")
    rows = order_products.merge(orders.assign(time=pd.Timestamp("2017-01-01") + hours))
    rows = rows.sort_values(["order_id", "add_to_cart_order"])
    return lines(rows.user_id, rows.order_id, rows.time, 1.0, 1.0)


@dataclass(frozen=True)
class Variant:
    """Another way to prepare a data set (the paper's section 4.7)."""

    name: str
    recipe_options: tuple = ()
    settings: str = ""
    drifts: bool = True


PUBLISHED = Variant("as published")


@dataclass(frozen=True)
class DataSet:
    title: str
    recipe: Callable
    tables: tuple
    variants: tuple

    def files(self, folder):
        return [folder / f"{table}.csv.gz" for table in self.tables]

    def read(self, folder):
        return [pd.read_csv(path) for path in self.files(folder)]


DATA_SETS = {
    "instacart": DataSet(
        "Instacart",
        instacart,
        ("orders", "order_products"),
        (
            Variant("recency and frequency only", settings="model.features=recency_days,frequency"),
            Variant("true row count", drifts=False),
        ),
    ),
    "ta-feng": DataSet("Ta-Feng", ta_feng, ("transactions",), (Variant("each row an order", (False,)),)),
    "olist": DataSet("Olist", olist, ("orders", "order_items", "customers"), (Variant("without freight", (False,)),)),
}
