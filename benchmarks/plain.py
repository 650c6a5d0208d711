"""The plain pandas and scikit-learn scripts that Relief is timed against.

python benchmarks/plain.py bulk|narratives|workbook FILE
"""

import sys

import pandas as pd

FORM = ["Product", "Sub-product", "Issue", "Company"]
RECEIVED, RESPONSE, TEXT = "Date received", "Company response to consumer", "Consumer complaint narrative"


def bulk(path: str) -> None:
    """Read 8 columns, fit a one-hot logistic regression on 16 months, score the last 90 days and rank."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder

    rows = pd.read_csv(path, usecols=[RECEIVED, *FORM, "Sub-issue", "Tags", RESPONSE], parse_dates=[RECEIVED])
    end = rows[RECEIVED].max()
    months = rows[RECEIVED].between(end - pd.DateOffset(months=18), end - pd.DateOffset(months=2))
    train = rows[months & rows[RESPONSE].str.startswith("Closed")]
    model = make_pipeline(OneHotEncoder(handle_unknown="ignore"), LogisticRegression(max_iter=200))
    model.fit(train[FORM].fillna(""), train[RESPONSE] == "Closed with monetary relief")
    recent = rows[rows[RECEIVED] > end - pd.Timedelta(days=90)]
    scored = recent.assign(score=model.predict_proba(recent[FORM].fillna(""))[:, 1])
    print(scored.groupby(["Product", "Issue"])["score"].sum().nlargest(10))


def narratives(path: str) -> None:
    """Fit TF-IDF and the one-hot form on the first four fifths of the complaints, and score the rest."""
    from sklearn.compose import make_column_transformer
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder

    rows = pd.read_csv(path).dropna(subset=TEXT).fillna("").sort_values(RECEIVED)
    train, test = rows[: len(rows) * 4 // 5], rows[len(rows) * 4 // 5 :]
    terms = TfidfVectorizer(ngram_range=(1, 2), max_features=30_000, stop_words="english")
    features = make_column_transformer((terms, TEXT), (OneHotEncoder(handle_unknown="ignore"), FORM))
    model = make_pipeline(features, LogisticRegression(max_iter=200))
    model.fit(train, train[RESPONSE] == "Closed with monetary relief")
    print(model.predict_proba(test)[:, 1].mean())


def workbook(path: str) -> None:
    print(len(pd.read_excel(path)))


if __name__ == "__main__":
    {"bulk": bulk, "narratives": narratives, "workbook": workbook}[sys.argv[1]](sys.argv[2])
