"""The exact files of the default models, so that every user runs the weights that the benchmarks measured."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Pin:
    # A commit of the model's repository on the hub.
    revision: str
    # The SHA-256 of each file that is used.
    files: dict[str, str]
    # The fingerprint of the converted model. A change to the converter needs a new one, and embeds everything again.
    fingerprint: str


ENTAILMENT_MODEL = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"

PINS = {
    "ibm-granite/granite-embedding-107m-multilingual": Pin(
        revision="d6cffd338414d6a1c1f5decfad5fec62eebc90d5",
        files={
            "config.json": "aa3b6a5d1d6efeacdb844fb8ba773556463af2195003ad5e70a6f014d11be9cf",
            "sentence_bert_config.json": "ed20daeb5b882c3e1f116ce7b3d53e6643d11063aa9baaa31f5ae91770cfad8f",
            "1_Pooling/config.json": "7fae3727656cff4a760964a58f1e4b31695c97c75d2e26346df32a87d494bbca",
            "tokenizer.json": "7fc9e475f2ac473f070052d92b0c46ec2b91d9cd672935feb6fd837a65d33f78",
            "model.safetensors": "ae6f20cc5dc433041118c900b652d87532e1335dade78c37765f0b94d1161283",
        },
        fingerprint="c5e756ec5a99f773f99ba2eeff42394719c71d00aae0182edf927f06a71ed911",
    ),
    "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1": Pin(
        revision="1427fd652930e4ba29e8149678df786c240d8825",
        files={
            "config.json": "cc2cfe51aa3fd759d21d21acf5dfd6994aa67a3c9210636d22e143699d336c77",
            "tokenizer.json": "62c24cdc13d4c9952d63718d6c9fa4c287974249e16b7ade6d5a85e7bbb75626",
            "model.safetensors": "5daeca2481a76b5976a2bdc32f0a78532b6716da4f8cd3ff59460ef8d2f359b4",
        },
        fingerprint="2c08636c62b9274c8ef6cecea7a123d4af9044a0d5c8272938a2358be2e7ed4a",
    ),
    ENTAILMENT_MODEL: Pin(
        revision="b5113eb38ab63efdd7f280f8c144ea8b13f978ce",
        files={
            "config.json": "bc7b85f164a17c1b007d87fb99d3676f4a4d2e6511d2288dd3f5334dc0f34e6b",
            "tokenizer.json": "e23095eb61ba944c7be3a5d3e8ec19e37ce7ced0daa03550bde03e83c21b3f8a",
            "model.safetensors": "7c8e29f1115986d032e92b0fbaa0bdef1062a46f658b08705f237c05014a8541",
        },
        fingerprint="21ed4342e9824db93526321ac110e83fb9cbccb7365b6a86e98634474cb1ee24",
    ),
}
