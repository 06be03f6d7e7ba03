import pytest
from support.reports import written
from support.reviewed import Reviewed


@pytest.fixture
def review(plain_calc, tmp_path):
    books = []

    def open_report(analysis):
        books.append(plain_calc.open(written(tmp_path, analysis)))
        return Reviewed(books[-1], analysis)

    yield open_report
    for book in books:
        book.close()
