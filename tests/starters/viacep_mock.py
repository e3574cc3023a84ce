"""ViaCEP as it documents itself: 400 for a malformed code, and 200 with `erro` for an unknown one."""

import re

SE = {
    "cep": "01001-000",
    "logradouro": "Praça da Sé",
    "complemento": "lado ímpar",
    "bairro": "Sé",
    "localidade": "São Paulo",
    "uf": "SP",
    "ibge": "3550308",
    "gia": "1004",
    "ddd": "11",
    "siafi": "7107",
}
WHOLE_TOWN = SE | {"cep": "78175-000", "logradouro": "", "complemento": "", "bairro": ""}
WHOLE_TOWN |= {"localidade": "Poconé", "uf": "MT"}


class ViaCep:
    def __init__(self):
        self.requests = []
        self.next_replies = []

    def __call__(self, request, headers, body):
        self.requests.append(request)
        if self.next_replies:
            return self.next_replies.pop(0)
        match = re.fullmatch(r"GET /ws/([0-9]{8})/json/", request)
        if not match:
            return 400, b"<h1>Bad Request</h1>"
        return 200, {"01001000": SE, "78175000": WHOLE_TOWN}.get(match[1], {"erro": "true"})
