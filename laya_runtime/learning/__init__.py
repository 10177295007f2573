"""Learn a question from labelled rows: embed them, fit a learner, and blend it with the asked answer.

    features = Features.of(states, Embedder(default_embedder(states)).embed(states))
    learner = fit(features, question, labels, asked, asked_by=["english"])
    answers = learner.answer(features, asked)
    settings = replace(settings, learned=pack({"team": learner}, "embed-english", "tickets"))

`embedder`, `features` and `words` read the states. `fitting` fits a `learner`, through `ridge` and
`weighing`, which alone need SciPy. `blend` turns its scores into logits, and `review` explains it. `file`
stores it, and `answering` puts it on the answer path.
"""
