"""Finds the regimes of the Nile's flow: python3 examples/nile.py [http://127.0.0.1:8080]"""

import sys
from pathlib import Path

import pandas as pd

import hmmd

flow = pd.read_csv(Path(__file__).with_name("nile.csv"), index_col="year")["flow"]
states = hmmd.HMM(2, client=sys.argv[1] if len(sys.argv) > 1 else None).fit(flow).predict(flow)
for _, run in states.groupby(states.diff().ne(0).cumsum()):
    print(f"{run.index[0]} to {run.index[-1]}: state {run.iloc[0]}")
