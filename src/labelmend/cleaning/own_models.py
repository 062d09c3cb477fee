def arrange(data, label, extras, classes):
    return data, label, extras
