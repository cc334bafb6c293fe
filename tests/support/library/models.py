from django.db import models


class Author(models.Model):
    name = models.CharField(max_length=100)

    def __str__(self):
        return self.name


class Book(models.Model):
    title = models.CharField(max_length=100)
    author = models.ForeignKey(Author, models.CASCADE)
    published = models.DateField(null=True, blank=True)
    cover = models.FileField(blank=True)
    in_print = models.BooleanField(default=True)

    def __str__(self):
        return self.title
