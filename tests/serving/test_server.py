import json
import re
import subprocess

import httpx
import pytest

from tabtrain.serving.app import MAX_BODY_BYTES, MAX_ROWS


@pytest.fixture(scope="module")
def client(environment, binary_run):
    command = ["tabtrain", "serve", binary_run, "--port", "0"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())[0]
            with httpx.Client(base_url=address, trust_env=False) as client:
                yield client
        finally:
            server.terminate()
        assert server.wait() == 0


def test_one_row_or_many_get_the_answers_of_the_file(
    client, tabtrain, binary_run, heart, heart_file
):
    expected = tabtrain("predict", binary_run, heart_file).table().to_dict("records")
    expected = [pytest.approx(row, abs=1e-6) for row in expected]
    rows = json.loads(heart.to_json(orient="records"))
    assert client.post("/predict", json=rows).json()["predictions"] == expected
    assert client.post("/predict", json={"rows": rows[:2]}).json()["predictions"] == expected[:2]
    alone = client.post("/predict", json=rows[0]).json()
    assert alone.pop("warnings") == []
    assert alone == expected[0]


def test_schema_and_health(client, person):
    assert client.get("/health").json()["status"] == "ok"
    fields = {field["name"]: field for field in client.get("/schema").json()["fields"]}
    assert list(fields) == list(person)
    assert (fields["sex"]["choices"], fields["chol"]["unit"]) == (["female", "male"], "mg/dl")


def test_odd_values_warn_and_strict_refuses(client, person):
    (warning,) = client.post("/predict", json=person | {"age": 580}).json()["warnings"]
    assert "580" in warning
    assert client.post("/predict?strict=true", json=person | {"age": 580}).status_code == 422


@pytest.mark.parametrize("value", ["old", [1], {"a": 1}, True, float("inf"), "\ud800"])
def test_a_bad_value_names_its_row_and_field(value, client, person):
    response = client.post("/predict", content=json.dumps([person, person | {"chol": value}]))
    assert response.status_code == 422 and "Row 2: 'chol'" in response.json()["detail"]


@pytest.mark.parametrize(
    ("body", "status", "said"),
    [
        (b'{"age": 5}', 422, "Missing fields: sex"),
        (b"[]", 422, "Send an object"),
        (b"[1]", 422, "Send an object"),
        (b"age=5", 400, "not JSON"),
        (b"\xff", 400, "not JSON"),
        (b"[" * 100_000, 400, "not JSON"),
        (b" " * (MAX_BODY_BYTES + 1), 413, "5,000,000 bytes"),
        (json.dumps([{}] * (MAX_ROWS + 1)).encode(), 413, "10,000 rows"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_bad_bodies(body, status, said, client):
    for content in (body, iter([body])):  # with a declared length, and without
        response = client.post("/predict", content=content)
        assert response.status_code == status and said in response.json()["detail"]


def test_other_sites_get_no_answer(client, person):
    assert client.get("/schema", headers={"Host": "other.example"}).status_code == 400
    assert client.get("/schema", headers={"Host": "localhost:1"}).status_code == 200
    headers = {"Sec-Fetch-Site": "cross-site"}
    assert client.post("/predict", json=person, headers=headers).status_code == 403


def test_the_form_answers_and_keeps_text_as_text(client, person):
    page = client.get("/").text
    assert re.findall(r'<(?:input|select) name="(\w+)"', page) == list(person)
    assert not re.search(r"https?:|<script|src=", page)
    old = person | {"age": 580}
    risk = client.post("/predict", json=old).json()["probability_disease"]
    page = client.post("/", data=old).text
    assert f'<progress value="{risk}"' in page and "far outside" in page and 'value="580"' in page
    response = client.post("/", data=person | {"age": '"><b>x'})
    assert response.status_code == 422 and "<b>x" not in response.text
    assert "&lt;b&gt;x" in response.text


def test_a_port_in_use_is_refused(client, tabtrain, binary_run):
    result = tabtrain("serve", binary_run, "--port", client.base_url.port)
    assert result.status == 2 and "--port" in result.err
