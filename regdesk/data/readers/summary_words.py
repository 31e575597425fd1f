"""The words with which people and spreadsheets label a row that sums up others."""

import re
from enum import IntEnum


class Statistic(IntEnum):
    NONE = 0
    SUM = 1
    MEAN = 2
    MEDIAN = 3
    SD = 4
    SE = 5
    MIN = 6
    MAX = 7
    COUNT = 8


_WORDS = {
    Statistic.SUM: "total totals totale totales totaal totalt totaux subtotal subtotale subtotaal "
    "overall sum summe summa suma soma somma somme gesamt insgesamt gesamtsumme zwischensumme ergebnis "
    "teilergebnis gesamtergebnis result razem ogółem celkem összesen yhteensä toplam jumlah eindtotaal "
    "итого итог всего σύνολο 合計 合计 总计 總計 小計 小计 합계",
    Statistic.MEAN: "mean geomean average avg mittelwert durchschnitt moyenne media média promedio "
    "gemiddelde średnia medelvärde keskiarvo среднее 平均 平均值 평균",
    Statistic.MEDIAN: "median mediana médiane",
    Statistic.SD: "sd stdev stddev std dev deviation standardabweichung",
    Statistic.SE: "se sem",
    Statistic.MIN: "min minimum",
    Statistic.MAX: "max maximum",
    Statistic.COUNT: "n count anzahl",
}
_NAMED = {word: statistic for statistic, words in _WORDS.items() for word in words.split()}
PLAIN = (Statistic.SUM, Statistic.MEAN)
"""The others' words are also names and codes: Max is a person, and SD a state."""
_PLAIN_WORDS = [word.casefold() for word, statistic in _NAMED.items() if statistic in PLAIN]
STEMS = [word for word in _PLAIN_WORDS if not any(other in word != other for other in _PLAIN_WORDS)]
"""Each word for a sum or a mean holds one of these."""


def statistic_named(label: str) -> Statistic:
    """The statistic that a label such as “Total (n = 12)” or “Std. Dev.” names."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=\S) *\(.*", "", label.casefold()))
    named = [_NAMED.get(word, Statistic.NONE) for word in words[:1] + words[-1:]]
    if plain := [each for each in named if each in PLAIN]:
        return max(plain)
    return next(filter(None, named if len(words) < 3 else ()), Statistic.NONE)
