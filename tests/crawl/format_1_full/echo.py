def echo(request):
    return {"data": request}
